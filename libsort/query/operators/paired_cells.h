// Compares the cells of two tables by their values, however each table writes them.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "libsort/formats/jsonl/json_identity.h"
#include "libsort/query/binding.h"
#include "libsort/query/operators/column_pairs.h"

namespace spillway {

// Thread-safe.
class PairedCells {
 public:
  // What cells and values may lie in, until its arena is cleared. Each thread has its own.
  struct Room {
    Arena arena;
    JsonIdentity json;
    std::string text;
  };

  // Borrows the sides, which are tables.
  PairedCells(const Side& first, const Side& second, const LocalePointer& locale);

  [[nodiscard]] const std::vector<ColumnPair>& pairs() const { return pairs_; }
  // Of a column with the cells of both.
  [[nodiscard]] std::vector<ColumnType> common_types() const;
  // Whether the two write every value alike, so that equal bytes are equal cells.
  [[nodiscard]] bool is_alike() const { return is_alike_; }

  // That of a pair in the row with these `fields`, as a column of the common type has it. It is
  // empty if that table lacks the column.
  [[nodiscard]] Cell cell(std::size_t side, std::size_t pair,
                          std::span<const std::string_view> fields, Room& room) const;
  // Bytes that are equal if the values of such cells are, and empty for a missing one. Throws Error
  // (bad_input) for a cell that has not its column's type.
  [[nodiscard]] std::string_view value(std::size_t side, std::size_t pair,
                                       std::span<const std::string_view> fields, Room& room) const;

 private:
  const std::array<const Table*, 2> tables_;
  const std::array<std::vector<ColumnType>, 2> types_;
  const std::vector<ColumnPair> pairs_;
  std::array<std::vector<std::optional<CellOrder>>, 2> orders_;  // By pair. Nothing for text.
  std::vector<bool> tells_kinds_;  // By pair: whether cells of different kinds become JSON.
  std::vector<bool> is_json_;      // By pair: whether cells are compared as JSON.
  bool is_alike_ = false;
};

}  // namespace spillway
