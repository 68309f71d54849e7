#include "libsort/keys/gnu_wording.h"

#include <langinfo.h>

#include "libsort/keys/locale.h"

namespace spillway {
namespace {

bool environment_is_utf8() {
  return std::string_view(nl_langinfo_l(CODESET, Locale("").handle())) == "UTF-8";
}

// C's escape for a byte that cannot be shown, else nothing.
std::string escape_for(char byte, bool is_utf8) {
  const auto code = static_cast<unsigned char>(byte);
  if (code >= '\a' && code <= '\r') return {'\\', "abtnvfr"[code - '\a']};
  if ((code >= ' ' && code < 0x7f) || (code > 0x7f && is_utf8)) return "";
  const auto digit = [&](int shift) { return static_cast<char>('0' + (code >> shift & 7)); };
  return {'\\', digit(6), digit(3), digit(0)};
}

bool has_escapes(std::string_view text, bool is_utf8) {
  return std::any_of(text.begin(), text.end(),
                     [&](char byte) { return !escape_for(byte, is_utf8).empty(); });
}

}  // namespace

std::string gnu_quote(std::string_view text) {
  const bool is_utf8 = environment_is_utf8();
  std::string quoted = is_utf8 ? "\u2018" : "'";
  for (const char byte : text) {
    if (byte == '\\' || (byte == '\'' && !is_utf8)) quoted += '\\';
    const std::string escape = escape_for(byte, is_utf8);
    quoted += escape.empty() ? std::string(1, byte) : escape;
  }
  return quoted + (is_utf8 ? "\u2019" : "'");
}

std::string gnu_quote_file(std::string_view path) {
  const bool is_utf8 = environment_is_utf8();
  if (path.find('\'') != path.npos && path.find_first_of("!\"$&()*;<=>?[\\^`|") == path.npos &&
      !has_escapes(path, is_utf8)) {
    return std::string("\"").append(path) + '"';
  }
  std::string quoted = "'";
  bool is_in_escapes = false;
  for (const char byte : path) {
    const std::string escape = escape_for(byte, is_utf8);
    if (byte == '\'') {
      quoted += "'\\''";
    } else if (escape.empty()) {
      quoted.append(is_in_escapes ? "''" : "") += byte;
    } else {
      quoted.append(is_in_escapes ? "" : "'$'") += escape;
    }
    is_in_escapes = !escape.empty();
  }
  return quoted + "'";
}

std::string gnu_file(std::string_view path) {
  const bool is_bare = !path.empty() && path[0] != '#' && path[0] != '~' && path != "{" &&
                       path != "}" && path.find_first_of(" !\"$&'()*:;<=>?[\\^`|") == path.npos &&
                       !has_escapes(path, environment_is_utf8());
  return is_bare ? std::string(path) : gnu_quote_file(path);
}

}  // namespace spillway
