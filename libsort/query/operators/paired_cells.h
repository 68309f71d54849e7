// Compares the cells of two tables by their values, however each table writes them.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "libsort/query/binding.h"
#include "libsort/query/operators/column_pairs.h"

namespace spillway {

// Thread-safe.
class PairedCells {
 public:
  // Borrows the sides, which are tables.
  PairedCells(const Side& first, const Side& second, const LocalePointer& locale);

  [[nodiscard]] const std::vector<ColumnPair>& pairs() const { return pairs_; }
  // Of a column with the cells of both.
  [[nodiscard]] std::vector<ColumnType> common_types() const;
  // Whether the two write every value alike, so that equal bytes are equal cells.
  [[nodiscard]] bool is_alike() const { return is_alike_; }

  // That of a pair in the row with these `fields`. It is empty if that table lacks the column.
  [[nodiscard]] Cell cell(std::size_t side, std::size_t pair,
                          std::span<const std::string_view> fields, Arena& arena) const {
    const std::optional<std::size_t> field = pairs_[pair].fields[side];
    return field && *field < fields.size() ? tables_[side]->cell_of(fields[*field], arena)
                                           : Cell{fields[0].substr(0, 0)};
  }
  // Bytes that are equal if the values are, and empty for a missing one. They lie in the cell, in
  // `arena` or in static memory. Throws Error (bad_input) for a cell that has not its column's
  // type.
  [[nodiscard]] std::string_view value(std::size_t side, std::size_t pair, const Cell& cell,
                                       Arena& arena) const;

 private:
  const std::array<const Table*, 2> tables_;
  const std::array<std::vector<ColumnType>, 2> types_;
  const std::vector<ColumnPair> pairs_;
  std::array<std::vector<std::optional<CellOrder>>, 2> orders_;  // By pair. Nothing for text.
  std::array<std::vector<bool>, 2> is_quoted_;  // By pair: whether strings are compared as JSON.
  bool is_alike_ = false;
};

}  // namespace spillway
