// Deals sorted cells into Parquet files: one for each partition, and shards of a number or a size.
#pragma once

#include <deque>

#include "libsort/parquet/output.h"
#include "libsort/query/sort_request.h"

namespace spillway::parquet_files {

// Columns are given by their places in the schema.
struct DataSetLayout {
  struct Key {
    std::size_t column = 0;
    bool descending = false;
    bool nulls_first = false;
  };

  std::vector<std::size_t> partition_columns;  // The files lack them.
  std::vector<std::size_t> key_columns;        // Rows that share these stay in one shard.
  std::vector<Key> order;                      // Of the rows of each file, in Parquet's sense.
  std::size_t row_group_bytes = 0;
  const KeyValues* key_values = nullptr;  // Null unless the columns are all those of one table.
};

// Use it from one thread. After a failure, stop the team before this goes.
class DataSetWriter {
 public:
  // Borrows all but the layout. The request has the output's options.
  DataSetWriter(const SortRequest& request, const FileSchema& schema, const DataSetLayout& layout,
                OutputFiles& files, Team& team, arrow::MemoryPool& pool);

  // A batch starts with the cells of all leaves. The shares of all batches add up to 1, if shards
  // of a number need that.
  void add(const arrow::ArrayVector& cells, double share);
  // As Output's, where all goes into one file.
  void copy(const Input& input, std::size_t row_group) { output().copy(input, row_group); }
  // Ends the last file, and returns the bytes of all.
  std::uint64_t finish();

 private:
  // Tells where the cells of some leaves change from one row to the next, also between batches.
  class Changes {
   public:
    Changes(const FileSchema& schema, std::span<const std::size_t> columns);
    // Without leaves, every row is a change. It is valid until the next call.
    const std::vector<char>& find(const arrow::ArrayVector& cells);

   private:
    std::vector<int> leaves_;
    std::vector<std::optional<std::string>> last_;  // By leaf. Empty before the first row.
    std::vector<char> is_change_;
  };

  // A row that waits for a file of limited size.
  struct Waiting {
    std::uint32_t bytes : 31;
    std::uint32_t starts_key : 1;
  };

  [[nodiscard]] std::string partition_at(const arrow::ArrayVector& cells, std::int64_t row) const;
  void add_to_partition(const arrow::ArrayVector& cells, double share);
  void add_by_share(const arrow::ArrayVector& cells, std::span<const char> starts_key,
                    double share);
  void add_by_size(const arrow::ArrayVector& cells, std::span<const char> starts_key);
  bool write_waiting(bool is_last);
  [[nodiscard]] std::size_t waiting_within(double bytes) const;
  [[nodiscard]] std::vector<arrow::ArrayVector> first_waiting(std::size_t rows) const;
  void drop_waiting(std::size_t rows);
  Output& output();
  void end_partition();
  void end_file();

  const Sharding& sharding_;
  const FileSchema& schema_;
  const std::vector<std::size_t> partition_columns_;
  std::vector<int> leaf_order_;  // Of the schema's, those of the files first.
  std::optional<FileSchema> file_schema_;
  OutputLayout layout_;
  OutputFiles& files_;
  Team& team_;
  arrow::MemoryPool& pool_;

  Changes partition_changes_;
  Changes key_changes_;
  std::string partition_;
  std::optional<Output> output_;
  std::uint64_t ended_files_ = 0;
  std::uint64_t written_bytes_ = 0;

  // For shards of a number: the share of the result so far, and where the shard in hand is to end.
  double taken_share_ = 0;
  double end_share_ = 0;

  // For shards of a size.
  std::deque<arrow::ArrayVector> waiting_batches_;
  std::deque<Waiting> waiting_;
  std::size_t waiting_bytes_ = 0;
  double stored_per_byte_ = 0.5;  // Of cells, in the last row group.
  bool has_rows_ = false;         // The file in hand has.
};

}  // namespace spillway::parquet_files
