// Adds the labels of a pandas RangeIndex to a stream of batches, as its last column.
#pragma once

#include <array>

#include "libsort/formats/arrow/field.h"
#include "libsort/formats/arrow/pandas_index.h"

namespace spillway::columnar {

class IndexColumn {
 public:
  // Nothing unless the table has a RangeIndex whose labels say more than the rows' positions.
  static std::optional<IndexColumn> find(const Field& table);

  // The table's type with the column, and without any index.
  [[nodiscard]] Field labelled_table() const;
  [[nodiscard]] Field unlabelled_table() const;

  // The result borrows from `batch`, and is valid until the next call.
  const ArrowArray& add_to(const ArrowArray& batch);
  // Whether the index has one label for each row so far.
  [[nodiscard]] bool fits() const { return index_.fits(rows_); }

 private:
  IndexColumn(Field table, RangeIndex index) : table_(std::move(table)), index_(std::move(index)) {}

  [[nodiscard]] Field table_with(const std::string& json) const;

  Field table_;
  RangeIndex index_;
  std::int64_t rows_ = 0;

  std::vector<std::int64_t> labels_;
  std::array<const void*, 2> buffers_{};
  ArrowArray column_{};
  std::vector<ArrowArray*> columns_;
  ArrowArray batch_{};
};

}  // namespace spillway::columnar
