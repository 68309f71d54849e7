// Puts new rows together in the manner of an input: as rows of its table, or as JSON objects.
#pragma once

#include "libsort/formats/csv/table.h"
#include "libsort/keys/cell.h"

#include <span>

namespace spillway {

// `name`, with _2 after it as often as it takes.
std::string unused_name(std::string name, std::span<const std::string> taken);

// Those that another format gives the columns of `table`: none is empty, and no two are the same.
std::vector<std::string> distinct_names(const Table& table);

// Takes the text of a number. Infinity and NaN are written as DuckDB and Python write them.
void append_json_number(std::string_view text, std::string& out);
// With its quotes.
void append_json_string(std::string_view text, std::string& out);

// Appends a row of `table` without its CR, in the dialect `output`, and with empty fields added or
// dropped to make it as wide as the table.
void append_in_width(std::span<const std::string_view> fields, const Table& table,
                     const Dialect& output, std::string& row);

// Thread-safe.
class RowWriter {
 public:
  // The rows have a cell for each of `names`.
  RowWriter(const std::optional<Table>& table, std::vector<std::string> names);

  // Cells are appended in turn.
  void append(std::size_t column, const Cell& cell, std::string& row) const;
  // An empty `number` is a missing one.
  void append_number(std::size_t column, std::string_view number, std::string& row) const;
  void end(std::string& row) const;

  // The row of names, if the input has one.
  [[nodiscard]] std::optional<std::string> header() const;

 private:
  std::optional<Dialect> dialect_;  // Nothing for JSON.
  std::vector<std::string> names_;
  std::vector<std::string> prefixes_;  // What precedes each cell.
  bool has_header_ = false;
  bool trims_ = false;
  std::string end_;
};

}  // namespace spillway
