// Puts new rows together in the manner of an input: as rows of its table, or as JSON objects.
#pragma once

#include "libsort/query/operators/input_layout.h"

namespace spillway {

// `name`, with _2 after it as often as it takes.
std::string unused_name(std::string name, std::span<const std::string> taken);

// Thread-safe.
class RowWriter {
 public:
  // The rows have a cell for each of `names`.
  RowWriter(const InputLayout& layout, const LocalePointer& locale, std::vector<std::string> names);

  // Cells are appended in turn.
  void append(std::size_t column, const Cell& cell, std::string& row) const;
  // An empty `number` is a missing one.
  void append_number(std::size_t column, std::string_view number, std::string& row) const;
  void end(std::string& row) const;

  // The row of names, if the input has one.
  [[nodiscard]] std::optional<std::string> header() const;

 private:
  std::optional<Fields> fields_;  // Nothing for JSON.
  std::vector<std::string> names_;
  std::vector<std::string> prefixes_;  // What precedes each cell.
  bool has_header_ = false;
  bool trims_ = false;
  std::string end_;
};

}  // namespace spillway
