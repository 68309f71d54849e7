// Writes cells as a Parquet file like those that they came from.
//
// The cells of a row group wait in memory, and are then encoded a few leaves at a time. So a leaf
// needs no buffers of its own, and a table of a thousand columns takes no more than a narrow one.
#pragma once

#include <arrow/record_batch.h>

#include "libsort/io/codec_files.h"
#include "libsort/io/output_file.h"
#include "libsort/parquet/footer.h"

namespace spillway::parquet_files {

struct Compression {
  parquet::Compression::type codec = parquet::Compression::UNCOMPRESSED;
  std::optional<int> level;
};

// Throws a UsageError unless Parquet has that codec.
Compression parquet_compression(const OutputCodec& codec);

struct OutputLayout {
  std::vector<parquet::SortingColumn> sorting_columns;
  std::optional<Compression> compression;  // By default, each leaf keeps its own.
  std::size_t row_group_bytes = 0;         // Before encoding.
  std::string temp_directory;
};

class Output {
 public:
  // The most that it takes with such row groups, and rows of up to `row_bytes`.
  static std::size_t memory_bytes(const Table& table, std::size_t row_group_bytes,
                                  std::size_t row_bytes, unsigned threads);

  // Borrows the file, the table and the workers.
  Output(OutputFile& file, const Table& table, OutputLayout layout, Workers& workers);

  // The batch starts with the cells of all leaves.
  void write(const arrow::RecordBatch& batch);
  // Returns the file's size.
  std::uint64_t commit();

 private:
  class Sink;
  struct Chunk;

  template <typename Action>
  void writing(Action action);
  void write_row_group();
  [[nodiscard]] int wave_end(int first_leaf) const;
  [[nodiscard]] Chunk open_chunk(int leaf, parquet::ColumnChunkMetaDataBuilder& description,
                                 parquet::BloomFilter* filter, bool is_buffered) const;
  [[nodiscard]] std::shared_ptr<parquet::WriterProperties> filter_properties() const;

  OutputFile& file_;
  const Table& table_;
  const OutputLayout layout_;
  Workers& workers_;
  const std::shared_ptr<Sink> sink_;
  const std::shared_ptr<parquet::WriterProperties> properties_;
  Footer footer_;

  // The row group.
  std::vector<arrow::ArrayDataVector> cells_;  // By leaf, as is the next.
  std::vector<std::size_t> cell_bytes_;
  std::size_t held_bytes_ = 0;
  std::int64_t rows_ = 0;
};

}  // namespace spillway::parquet_files
