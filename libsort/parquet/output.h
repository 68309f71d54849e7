// Writes batches as a Parquet file like the one that they came from, through Arrow's library.
#pragma once

#include <parquet/arrow/writer.h>

#include "libsort/io/codec_files.h"
#include "libsort/io/output_file.h"
#include "libsort/parquet/input.h"

namespace spillway::parquet_files {

struct OutputLayout {
  std::vector<parquet::SortingColumn> sorting_columns;
  std::optional<std::pair<parquet::Compression::type, std::optional<int>>>
      compression;  // With its level.
  bool uses_threads = false;
};

// Throws a UsageError unless Parquet has that codec.
std::pair<parquet::Compression::type, std::optional<int>> parquet_compression(
    const OutputCodec& codec);

class Output {
 public:
  // Each column takes about this much beside the pages of the row group, which wait in memory.
  static constexpr std::size_t kBytesPerColumn = 512 << 10;

  // It takes the schema, the metadata, the encodings and by default the codecs of `model`. Borrows
  // the file and the pool.
  Output(OutputFile& file, const Input& model, const OutputLayout& layout, arrow::MemoryPool& pool);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  // Ends the row group once the pool has `most_bytes` in use.
  void write(const arrow::RecordBatch& batch, std::size_t most_bytes);
  // Returns the file's size.
  std::uint64_t commit();

 private:
  class Sink;

  template <typename Action>
  void writing(Action action);

  OutputFile& file_;
  arrow::MemoryPool& pool_;
  std::shared_ptr<Sink> sink_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  bool is_row_group_full_ = false;
};

}  // namespace spillway::parquet_files
