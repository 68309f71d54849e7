#include "libsort/records/dialect.h"

#include <algorithm>

#include "libsort/base/text.h"
#include "libsort/records/row_index.h"

namespace spillway {
namespace {

// The quote that opens `field`, or its end. People type spaces after their commas.
const char* opening_quote(std::string_view field) {
  const std::size_t at = field.find_first_not_of(' ');
  return at != field.npos && field[at] == '"' ? &field[at] : field.end();
}

// Calls put(byte) for each one of the cell that `opening` opens, and returns its closing quote.
template <typename Put>
const char* read_quoted(const char* opening, const char* end, bool backslashes, Put put) {
  const char* at = opening + 1;
  for (; at != end; put(*at++)) {
    const char next = end - at > 1 ? at[1] : '\0';
    if (*at == '"' ? next == '"' : backslashes && *at == '\\' && (next == '"' || next == '\\')) {
      ++at;
    } else if (*at == '"') {
      break;
    }
  }
  return at;
}

}  // namespace

std::string_view Dialect::unwrap(std::string_view field, Arena& arena) const {
  if (!separator) return field.substr(std::min(field.find_first_not_of(" \t"), field.size()));
  const char* const end = field.end();
  const char* const quote = opening_quote(field);
  if (quote == end) return field;
  if (find_byte(quote + 1, end, '"') == end - 1 && !backslashes) return {quote + 1, end - 1};

  // Escapes are dropped, and whatever follows the closing quote is kept.
  char* const begin = arena.reserve(field.size());
  char* out = begin;
  const char* const closing =
      read_quoted(quote, end, backslashes, [&](char byte) { *out++ = byte; });
  return {begin, std::copy(std::min(closing + 1, end), end, out)};
}

void Dialect::append_field(std::string_view cell, std::string& row) const {
  const auto needs_quotes = [mark = separator.value_or('"')](char byte) {
    return byte == mark || (byte <= '"' && (byte == '"' || byte == '\r' || byte == '\n'));
  };
  if (!quoted || std::ranges::none_of(cell, needs_quotes)) {
    row += cell;
    return;
  }
  row += '"';
  for (const char byte : cell) {
    if (byte == '"' || (byte == '\\' && backslashes)) row += byte;
    row += byte;
  }
  row += '"';
}

bool Dialect::is_quoted(std::string_view field) const {
  return quoted && opening_quote(field) != field.end();
}

bool Dialect::outruns_quotes(std::string_view field) const {
  field = trim(field);
  return is_quoted(field) &&
         read_quoted(field.begin(), field.end(), backslashes, [](char) {}) != field.end() - 1;
}

bool Dialect::is_empty(std::string_view text) const {
  return std::ranges::all_of(text, [&](char byte) {
    return byte == separator || byte == ' ' || byte == '\t' || byte == '\r' ||
           (byte == '"' && quoted);
  });
}

std::vector<std::string_view> Dialect::fields(std::string_view record) const {
  RowIndex index(*this);
  const std::span<const std::string_view> found = index.split(record);
  return {found.begin(), found.end()};
}

std::vector<std::string> Dialect::cells(std::string_view record) const {
  std::vector<std::string> values;
  Arena arena;
  for (const std::string_view field : fields(record)) values.emplace_back(value_of(field, arena));
  return values;
}

}  // namespace spillway
