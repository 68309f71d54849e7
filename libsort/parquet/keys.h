// The order of the rows. The cells of most leaves compare as their values do. For the others, the
// sorter gets a further column of binaries that do.
#pragma once

#include <arrow/record_batch.h>
#include <spillway/arrow.h>

#include "libsort/parquet/cell_reader.h"
#include "libsort/parquet/columns.h"

namespace spillway::parquet_files {

class Keys {
 public:
  // Takes places among the columns. Borrows the schema. Throws Error (invalid_argument) for a
  // column that has no order.
  Keys(const FileSchema& schema, std::span<const ArrowKey> keys);

  // These three are for the sorter. A batch starts with the cells of all leaves.
  [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
  [[nodiscard]] const std::vector<ArrowKey>& sorter_keys() const { return sorter_keys_; }
  [[nodiscard]] std::shared_ptr<arrow::RecordBatch> make_batch(arrow::ArrayVector cells) const;

  // The same for the keys alone, in their order. A batch has the cells of leaves().
  [[nodiscard]] std::vector<LeafCells> leaves() const;
  [[nodiscard]] std::shared_ptr<arrow::Schema> key_schema() const;
  [[nodiscard]] std::shared_ptr<arrow::RecordBatch> make_key_batch(arrow::ArrayVector cells) const;

 private:
  // Sets `key` for a cell that is not null.
  using Encode = std::function<void(std::string_view cell, std::string& key)>;
  struct Key {
    LeafCells cells;
    Encode encode;  // Empty if the cells compare as they should.

    [[nodiscard]] std::shared_ptr<arrow::Array> encoded(const arrow::Array& own) const;
  };

  static Encode find_encoding(const parquet::ColumnDescriptor& leaf, const LeafStyle& style);

  std::shared_ptr<arrow::Schema> schema_;
  std::vector<ArrowKey> sorter_keys_;
  std::vector<Key> keys_;
};

}  // namespace spillway::parquet_files
