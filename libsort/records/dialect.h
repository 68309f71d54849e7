// How a table is written: what parts its cells, and how a cell is quoted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libsort/base/arena.h"
#include "libsort/keys/cell.h"

namespace spillway {

// A field is a cell as it is written. Slack follows the fields and records that these are given.
struct Dialect {
  char terminator = '\n';
  // Without one, a field is some blanks and the non-blanks after them.
  std::optional<char> separator;
  bool quoted = false;  // As in RFC 4180. Needs a separator.
  // Within quotes, \" is a quote and \\ a backslash, as MySQL writes them.
  bool backslashes = false;

  bool operator==(const Dialect&) const = default;

  // The cell that a field holds. It lies in the field or in `arena`.
  [[nodiscard]] std::string_view value_of(std::string_view field, Arena& arena) const {
    const bool is_bare =
        separator && (!quoted || field.empty() || (field[0] != '"' && field[0] != ' '));
    return is_bare ? field : unwrap(field, arena);
  }
  // The reverse: appends a field that holds `cell`.
  void append_field(std::string_view cell, std::string& row) const;
  void append_cell(const Cell& cell, std::string& row) const {
    cell.is_empty_string&& quoted ? void(row += "\"\"") : append_field(cell.text, row);
  }

  [[nodiscard]] bool is_quoted(std::string_view field) const;
  // True of a quoted field with text after its closing quote, as in "said "no".
  [[nodiscard]] bool outruns_quotes(std::string_view field) const;
  // Whether it has nothing but separators, blanks and quotes.
  [[nodiscard]] bool is_empty(std::string_view text) const;

  // Of one record, without the CR of a CRLF. There is at least one. These are for rare use.
  [[nodiscard]] std::vector<std::string_view> fields(std::string_view record) const;
  [[nodiscard]] std::vector<std::string> cells(std::string_view record) const;

 private:
  [[nodiscard]] std::string_view unwrap(std::string_view field, Arena& arena) const;
};

// A CRLF that went through a text stream on Windows has two.
inline std::string_view without_return(std::string_view record) {
  while (record.ends_with('\r')) record.remove_suffix(1);
  return record;
}

}  // namespace spillway
