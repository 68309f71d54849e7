// Reads one input as the table that it is part of.
#pragma once

#include <set>

#include "libsort/parquet/batch_reader.h"
#include "libsort/parquet/table.h"

namespace spillway::parquet_files {

class TableReader {
 public:
  struct Options {
    std::vector<int> leaves;  // Of the table. By default, all of them.
    std::size_t batch_bytes = BatchReader::kBatchBytes;
    // Only for a table that is as stored. Borrowed.
    const std::set<RowGroupPlace>* left_out = nullptr;
    std::size_t first_row_group = 0;
    std::size_t end_row_group = SIZE_MAX;
    std::int64_t first_row = 0;  // Of that row group, in the input.
  };

  // Borrows the table and the team.
  TableReader(const Table& table, std::size_t input, Team& team, Options options);

  // An array for each of the leaves, or none at the end. Unless it is at the end, the calling
  // thread runs `beside` while others decode.
  arrow::ArrayVector next(const std::function<void()>& beside = {});

  [[nodiscard]] const Input& input() const { return *input_; }

 private:
  bool open_row_group();

  const Table& table_;
  const std::size_t number_;
  Team& team_;
  Options options_;
  const std::unique_ptr<Input> input_;
  const std::vector<LeafSource> sources_;
  std::size_t next_row_group_ = options_.first_row_group;
  std::int64_t row_ = options_.first_row;
  Input::RowGroup row_group_;
  std::optional<BatchReader> batches_;
};

// The batches of a reader, of which a short task decodes the next while the caller uses the last.
// After a failure, stop the team before the table goes.
class BatchesAhead {
 public:
  BatchesAhead(const Table& table, std::size_t input, Team& team, TableReader::Options options);

  // As the reader's, on any thread, but on one at a time.
  arrow::ArrayVector next();

 private:
  struct Shared {
    TableReader reader;
    arrow::ArrayVector cells;
    std::atomic<bool> is_ready = false;
  };

  void post();

  Team& team_;
  const std::shared_ptr<Shared> shared_;  // With the task, which may outlive this.
};

// Gives `take` the batches of all inputs, on the calling thread, until it returns false. Each is
// given while the next is decoded.
void read_table(const Table& table, Team& team, const TableReader::Options& options,
                const std::function<bool(arrow::ArrayVector)>& take);

}  // namespace spillway::parquet_files
