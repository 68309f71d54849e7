// One Parquet file. Only one row group's part of its footer is in memory at a time.
#pragma once

#include <arrow/array/array_base.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include "libsort/io/change_check.h"
#include "libsort/io/file_stamp.h"
#include "libsort/parquet/thrift.h"

namespace spillway::parquet_files {

// A failure is Error (bad_input), which names the file.
class Input {
 public:
  // Borrows the pool.
  Input(const std::string& path, std::string temp_directory, arrow::MemoryPool& pool);

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  // For pages that are too large for memory.
  [[nodiscard]] const std::string& temp_directory() const { return temp_directory_; }
  [[nodiscard]] std::uint64_t size_bytes() const { return change_check_.size_bytes(); }
  [[nodiscard]] std::int64_t row_count() const { return row_count_; }
  // It has no row groups.
  [[nodiscard]] const parquet::FileMetaData& metadata() const { return *metadata_; }
  // Empty if the file has no such key.
  [[nodiscard]] std::string key_value(std::string_view key) const;
  // The columns as Arrow's readers would give them.
  [[nodiscard]] const parquet::arrow::SchemaManifest& manifest() const { return manifest_; }
  [[nodiscard]] const thrift::Value& stored_schema() const {
    return footer_.at(thrift::kFileSchema);
  }
  [[nodiscard]] arrow::io::RandomAccessFile& source() const { return *source_; }

  // Whether its statistics and pages mean the same under the name of another writer.
  [[nodiscard]] bool has_portable_chunks() const;
  [[nodiscard]] FileStamp stamp() const { return FileStamp::of(file_.status()); }

  struct RowGroup {
    std::unique_ptr<parquet::ParquetFileReader> file;
    std::shared_ptr<parquet::RowGroupReader> reader;  // Null if it has no rows.
  };
  [[nodiscard]] std::size_t row_group_count() const { return row_groups_.size(); }
  // Call it within reading().
  [[nodiscard]] RowGroup open_row_group(std::size_t number) const;
  // Runs `action`, and blames this file for a failure of Arrow's in it.
  void reading(const std::function<void()>& action) const;

  // A visit passes over a row group that has no rows.
  using Visit = std::function<void(std::size_t number, parquet::RowGroupReader&)>;
  void visit_row_group(std::size_t number, const Visit& visit) const;
  void for_each_row_group(const Visit& visit) const;
  // As the footer has it.
  [[nodiscard]] std::string stored_row_group(std::size_t number) const;
  // Throws a ParquetException unless it lies in the file.
  void check_range(arrow::io::ReadRange range) const;
  [[nodiscard]] std::string read_bytes(arrow::io::ReadRange range) const;
  // Throws Error (io). Call it after the last read, as for_each_row_group() does.
  void verify_unchanged() const { change_check_.verify(); }
  // For one that is not what it was when it was last open.
  [[nodiscard]] Error replaced() const {
    return {ErrorCode::io, name() + " was replaced during the sort; retry"};
  }

 private:
  void read_footer();
  [[nodiscard]] std::int64_t count_rows() const;

  const std::string temp_directory_;
  arrow::MemoryPool& pool_;
  const File file_;
  const ChangeCheck change_check_{file_};
  std::shared_ptr<arrow::io::RandomAccessFile> source_;
  thrift::Struct footer_;  // Without row groups and key-value metadata.
  std::vector<arrow::io::ReadRange> row_groups_;
  std::int64_t row_count_ = 0;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  parquet::arrow::SchemaManifest manifest_;
};

}  // namespace spillway::parquet_files
