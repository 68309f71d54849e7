// The columns that --by names, and the cells that they stand for.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace spillway {

// From 0. Both are included.
struct FieldRange {
  std::size_t first = 0;
  std::size_t last = 0;
};

struct ColumnSpec {
  enum class Type { text, number, date, version, size, ip, nocase, floating };

  std::string column;  // A name, a number from 1, a range such as 4-5, or a path in JSON.
  Type type = Type::text;
  bool descending = false;
  bool has_type = false;    // It was stated.
  std::string date_format;  // For this column alone.

  [[nodiscard]] bool is_text() const { return type == Type::text || type == Type::nocase; }
  [[nodiscard]] bool has_decimals() const {
    return type == Type::number || type == Type::size || type == Type::floating;
  }
  [[nodiscard]] std::string_view type_name() const;
  [[nodiscard]] bool is_numbered() const;
  // The first and the last of its fields, or zeros for a name.
  [[nodiscard]] std::pair<std::size_t, std::size_t> numbers() const;
  // As parse_column() takes it, without the type if that is text.
  [[nodiscard]] std::string spelling() const;
};

// Parses COLUMN[:TYPE][:desc], where TYPE may be date=FORMAT. Names and formats may contain colons.
ColumnSpec parse_column(std::string_view text);

// The end of a message about a column that is none of `names`: the nearest name, or the nearest
// type.
std::string advice_on_column(std::string_view column, const std::vector<std::string>& names);

// The positions of the names that equal `wanted`: exactly if any does, else ignoring case and the
// # that may start a header. Outer spaces never count.
std::vector<std::size_t> find_name(const std::vector<std::string>& names, std::string_view wanted);

// The position of the one name that `spec` means. Throws Error (invalid_argument) otherwise.
std::size_t find_named_column(const ColumnSpec& spec, const std::vector<std::string>& names);

}  // namespace spillway
