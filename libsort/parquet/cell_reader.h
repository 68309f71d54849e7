// Decodes one column chunk into cells.
#pragma once

#include "libsort/parquet/input.h"

namespace spillway::parquet_files {

// Throws a ParquetException if the chunk is damaged, or has not the rows of its row group.
class CellReader {
 public:
  // Borrows the input and the row group. Each array ends with the cell that takes it to about
  // `array_bytes`.
  static std::unique_ptr<CellReader> make(const Input& input, parquet::RowGroupReader& group,
                                          int leaf, std::size_t array_bytes);
  virtual ~CellReader() = default;

  // From 1 to `most_rows` cells, which the row group must still have.
  virtual std::shared_ptr<arrow::Array> read(std::int64_t most_rows) = 0;
  // Instead of reading the cells, this gives about the size of the longest. It copies none.
  virtual std::size_t measure_longest() = 0;
};

}  // namespace spillway::parquet_files
