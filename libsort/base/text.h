// Small operations on ASCII text, which never depend on the locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace spillway {

inline std::string_view trim(std::string_view text) {
  const auto is_space = [](char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// Always at least one part.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

inline char ascii_lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

inline bool is_ascii_letter(char byte) {
  return ascii_lower(byte) >= 'a' && ascii_lower(byte) <= 'z';
}

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return ascii_lower(x) == ascii_lower(y); });
}

// Removes `prefix` from the front of `text` if it is there.
inline bool consume(std::string_view& text, std::string_view prefix) {
  // The first byte mostly decides, and spares a call.
  if (!prefix.empty() &&
      (!text.starts_with(prefix[0]) || !text.substr(1).starts_with(prefix.substr(1))))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Hadoop writes local paths as file:///path or file:/path.
inline std::string_view without_file_scheme(std::string_view path) {
  if (path.starts_with("file:/") && !consume(path, "file://")) consume(path, "file:");
  return path;
}

// Takes a number off the front as strtoumax() does, but saturates and takes no minus sign.
inline std::optional<std::uint64_t> take_count(std::string_view& text) {
  std::string_view digits =
      text.substr(std::min(text.find_first_not_of(" \t\n\v\f\r"), text.size()));
  consume(digits, "+");
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (end == digits.begin()) return std::nullopt;
  text = {end, text.end()};
  return error == std::errc() ? number : UINT64_MAX;
}

}  // namespace spillway
