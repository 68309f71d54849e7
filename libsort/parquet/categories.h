// The categories of an enum or a categorical. Parquet has no such type, so they and their order are
// only in each chunk's dictionary, or for Polars in the field's metadata.
#pragma once

#include "libsort/formats/arrow/declared_order.h"
#include "libsort/formats/arrow/value_table.h"
#include "libsort/parquet/input.h"

namespace spillway::parquet_files {

class Categories {
 public:
  // Null unless the input says that this leaf has categories.
  static std::unique_ptr<Categories> find(const Input& input, int leaf);

  // Adds those of a chunk. Throws Error (bad_input) if they contradict the order so far.
  void add(const Input& input, parquet::RowGroupReader& group, int leaf);

  [[nodiscard]] bool is_ordered() const { return is_ordered_; }
  // SIZE_MAX if there were too many to keep, which only happens to those without an order.
  [[nodiscard]] std::size_t count() const { return is_dropped_ ? SIZE_MAX : table_.size(); }
  [[nodiscard]] std::size_t size_bytes() const { return size_bytes_; }
  // As binaries, in their order.
  [[nodiscard]] std::shared_ptr<arrow::Array> values() const;
  // Throws Error (bad_input) if no order has been declared for the value.
  [[nodiscard]] std::int64_t rank(std::string_view value) const;

 private:
  [[nodiscard]] bool merge(std::span<const std::string_view> values);

  std::string name_;
  bool is_ordered_ = false;
  bool is_in_metadata_ = false;
  bool is_dropped_ = false;
  std::size_t size_bytes_ = 0;
  columnar::ValueTable table_;
  columnar::DeclaredOrder order_;
};

}  // namespace spillway::parquet_files
