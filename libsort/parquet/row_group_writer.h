// The cells of one row group, and their encoding, a column chunk at a time.
#pragma once

#include <arrow/record_batch.h>
#include <parquet/bloom_filter_writer.h>
#include <parquet/column_writer.h>
#include <parquet/page_index.h>

#include "libsort/base/team.h"
#include "libsort/parquet/footer.h"

namespace spillway::parquet_files {

// What all row groups of a file share.
struct FileWriting {
  const FileSchema& schema;
  Team& team;
  std::shared_ptr<parquet::WriterProperties> properties;
  parquet::CodecOptions codec_options = parquet::CodecOptions();
  std::shared_ptr<arrow::io::OutputStream> sink;
  Footer footer;
  // Runs an action, and blames the file for a failure of Arrow's in it.
  std::function<void(const std::function<void()>&)> writing;
};

class RowGroupWriter {
 public:
  // Borrows `file`.
  explicit RowGroupWriter(FileWriting& file);

  // It starts with the cells of all leaves.
  void add(const arrow::ArrayVector& cells);
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::size_t leaves() const { return chunks_.size(); }
  // The memory of the cells that have been added.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t bytes(std::size_t leaf) const { return chunks_[leaf].bytes; }

  // Each leaf goes through these. The first and the last are called in the order of the leaves, but
  // any calls for different leaves may overlap otherwise. A chunk that is not buffered goes
  // straight to the file, so all before it must be closed. The last leaf's close() ends the row
  // group.
  void open(std::size_t leaf, bool is_buffered);
  void encode(std::size_t leaf);
  void close(std::size_t leaf);

 private:
  struct Chunk {
    arrow::ArrayDataVector cells;
    std::size_t bytes = 0;
    parquet::BloomFilter* filter = nullptr;
    std::unique_ptr<parquet::ColumnIndexBuilder> column_index;
    std::unique_ptr<parquet::OffsetIndexBuilder> offset_index;
    std::shared_ptr<parquet::ColumnWriter> writer;
  };

  void begin();
  void end();

  FileWriting& file_;
  std::int64_t rows_ = 0;
  std::size_t bytes_ = 0;
  std::unique_ptr<parquet::FileMetaDataBuilder> description_;  // Of a file with only this group.
  parquet::RowGroupMetaDataBuilder* group_ = nullptr;
  std::shared_ptr<parquet::WriterProperties> filter_properties_;
  std::unique_ptr<parquet::BloomFilterBuilder> filters_;
  std::vector<Chunk> chunks_;
  std::vector<PageIndex> indexes_;
};

}  // namespace spillway::parquet_files
