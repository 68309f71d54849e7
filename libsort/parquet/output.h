// Writes cells as a Parquet file.
//
// The cells of a row group wait in memory, and are then encoded a few leaves at a time. So a leaf
// needs no buffers of its own, and a table of a thousand columns takes no more than a narrow one.
#pragma once

#include <optional>
#include <string>

#include "libsort/io/codec_files.h"
#include "libsort/io/output_file.h"
#include "libsort/parquet/chunk_schedule.h"
#include "libsort/parquet/input.h"

namespace spillway::parquet_files {

struct Compression {
  parquet::Compression::type codec = parquet::Compression::UNCOMPRESSED;
  std::optional<int> level;
  std::size_t memory_bytes = 0;  // For a thread that compresses a page.
};

// Throws a UsageError unless Parquet has that codec.
Compression parquet_compression(const OutputCodec& codec);

struct OutputLayout {
  static constexpr std::int64_t kDefaultRowGroupRows = 1 << 20;

  std::vector<parquet::SortingColumn> sorting_columns;
  std::optional<Compression>
      compression;                  // By default each leaf keeps its own, and a new one has Snappy.
  std::size_t row_group_bytes = 0;  // Before encoding.
  std::int64_t row_group_rows = kDefaultRowGroupRows;
  std::string temp_directory;
  std::shared_ptr<const arrow::KeyValueMetadata> key_values;
};

// Use it from one thread. After a failure, stop the team before this goes.
class Output {
 public:
  // The most that it takes with such row groups, and rows of up to `row_bytes`.
  static std::size_t memory_bytes(const FileSchema& schema, std::size_t row_group_bytes,
                                  std::size_t row_bytes, unsigned threads);

  // Borrows all.
  Output(const File& file, const FileSchema& schema, const OutputLayout& layout, Team& team,
         arrow::MemoryPool& pool);

  // A batch starts with the cells of all leaves.
  void add(const arrow::ArrayVector& cells);
  // Appends a row group of the input as it is stored. Its rows are in order.
  void copy(const Input& input, std::size_t row_group);

  // In place of those, for a file of limited size. The first encodes the batches as one row group
  // in memory, and returns the most that the file would have if it ended there. One of the others
  // follows.
  std::uint64_t try_row_group(std::span<const arrow::ArrayVector> batches);
  void keep_row_group();
  void drop_row_group();
  [[nodiscard]] std::uint64_t most_bytes();

  // Returns the file's size.
  std::uint64_t finish();

 private:
  class Sink;

  void end_row_group();
  void write_footer(const Footer& footer, arrow::io::OutputStream& sink) const;

  const OutputLayout& layout_;
  const std::shared_ptr<Sink> sink_;
  FileWriting file_;
  ChunkSchedule schedule_;
  std::shared_ptr<RowGroupWriter> filling_;
  std::optional<std::int64_t> empty_footer_bytes_;
};

}  // namespace spillway::parquet_files
