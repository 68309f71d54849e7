// One Parquet file, read by Arrow's library a few pages at a time.
#pragma once

#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include <functional>

#include "libsort/io/change_check.h"

namespace spillway::parquet_files {

// What the description of one column of one row group takes in memory.
constexpr std::int64_t kFooterBytesPerChunk = 1024;

// How the columns of all inputs are decoded.
struct Decoding {
  arrow::TimeUnit::type int96_unit = arrow::TimeUnit::NANO;
  std::vector<int>
      coded_columns;  // These strings go through the sort as their dictionaries' codes.
};

// Whether a dictionary held all of its values.
bool is_all_coded(const parquet::ColumnChunkMetaData& chunk);

// A failure is Error (bad_input), which names the file.
class Input {
 public:
  Input(const std::string& path, arrow::MemoryPool& pool, bool uses_threads,
        const Decoding& decoding = {});

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  [[nodiscard]] std::uint64_t size_bytes() const { return change_check_.size_bytes(); }
  [[nodiscard]] const parquet::FileMetaData& metadata() const { return *metadata_; }
  [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

  // What its INT96 timestamps have that 64 bits may lose. It reads those columns.
  struct Int96Needs {
    bool has_far_dates = false;  // Before 1678 or after 2261, which nanoseconds do not reach.
    bool has_nanoseconds = false;
  };
  void add_int96_needs(Int96Needs& needs) const;

  // The size of all dictionaries of a column of strings. Nothing if it has values outside them.
  [[nodiscard]] std::optional<std::int64_t> dictionary_bytes(int column) const;

  // The most memory that reading takes. The description of a file does not tell the sizes of its
  // pages, so this reads the start of the largest row group.
  std::size_t measure_reading();
  void read(const std::function<void(const arrow::RecordBatch&)>& take);

 private:
  template <typename Action>
  auto reading(Action action) const;
  // Calls take(batch, its size in bytes) for as long as it returns true.
  template <typename Take>
  void read_row_group(int number, Take take);

  const File file_;
  const ChangeCheck change_check_{file_};
  arrow::MemoryPool& pool_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace spillway::parquet_files
