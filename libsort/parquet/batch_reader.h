// Decodes some leaves of a row group side by side, into batches of cells.
#pragma once

#include <arrow/type_fwd.h>
#include <functional>
#include <vector>

#include "libsort/base/team.h"
#include "libsort/parquet/cell_reader.h"

namespace spillway::parquet_files {

class BatchReader {
 public:
  // About the size of a batch, unless many files are read at once.
  static constexpr std::size_t kBatchBytes = 3 << 20;

  // Borrows the input and the row group. It may have no leaves, and then only counts the rows.
  BatchReader(const Input& input, parquet::RowGroupReader& group, std::vector<LeafCells> leaves,
              std::size_t batch_bytes = kBatchBytes);

  [[nodiscard]] bool at_end() const { return row_ == rows_; }
  // Gives an array for each leaf, and returns the number of their rows. The calling thread runs
  // `beside` while others begin to decode.
  std::int64_t read(Team& team, arrow::ArrayVector& cells,
                    const std::function<void()>& beside = {});

 private:
  struct LeafShare {
    std::size_t place = 0;
    std::size_t array_bytes = 0;
  };

  static constexpr std::int64_t kMostRows = 65536;

  const Input& input_;
  parquet::RowGroupReader& group_;
  const std::vector<LeafCells> leaves_;
  const std::int64_t rows_;
  std::vector<LeafShare> shares_;
  std::vector<std::unique_ptr<CellReader>> readers_;
  arrow::ArrayVector unsent_;
  std::int64_t row_ = 0;
  // Of the step in hand:
  std::int64_t step_ = kMostRows;
  std::int64_t end_ = 0;
  std::int64_t longest_ = 0;
};

}  // namespace spillway::parquet_files
