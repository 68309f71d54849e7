// The columns that --by names, and the cells that they stand for.
#pragma once

#include <string>
#include <vector>

namespace spillway {

struct ColumnSpec {
  enum class Type { text, number, date, version, size };

  std::string column;  // A name, or a number from 1.
  Type type = Type::text;
  bool descending = false;

  [[nodiscard]] bool is_numbered() const;
  [[nodiscard]] std::size_t number() const;  // 0 for a name.
};

// Parses COLUMN[:TYPE][:desc]. The column's own name may contain colons.
ColumnSpec parse_column(std::string_view text);

// The positions of the names that equal `wanted`: exactly if any does, else ignoring case and the
// # that may start a header. Outer spaces never count.
std::vector<std::size_t> find_name(const std::vector<std::string>& names, std::string_view wanted);

// The position of the one name that `spec` means. Throws Error (invalid_argument) otherwise.
std::size_t find_named_column(const ColumnSpec& spec, const std::vector<std::string>& names);

}  // namespace spillway
