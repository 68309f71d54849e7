// Collects what ends a Parquet file: the page indexes, and the description of all row groups. These
// grow with the file, so all but the first of them wait in a temporary file.
#pragma once

#include "libsort/base/errors.h"
#include "libsort/io/io.h"
#include "libsort/io/temp_directories.h"
#include "libsort/parquet/columns.h"
#include "libsort/parquet/thrift.h"

namespace spillway::parquet_files {

// As it is stored. A chunk may lack either part.
struct PageIndex {
  std::string column_index;
  std::string offset_index;
};

class Footer {
 public:
  static constexpr std::size_t kMostMemoryBytes = 1 << 20;

  explicit Footer(std::string temp_directory) : temp_directory_(std::move(temp_directory)) {}

  // Its fields do not say where the indexes lie, of which there is one for each leaf.
  void add_row_group(thrift::Struct fields, std::span<const PageIndex> indexes);
  // The most that write() adds to what it would write without row groups.
  [[nodiscard]] std::int64_t most_bytes() const {
    return kept_bytes_ + chunks_ * kMostOffsetGrowth;
  }
  void drop_last_row_group();

  // `empty` describes the file without its row groups.
  void write(const parquet::FileMetaData& empty, std::span<const Column> columns,
             arrow::io::OutputStream& sink) const;

 private:
  using Range = arrow::io::ReadRange;
  static constexpr std::int64_t kMostOffsetGrowth = 16;  // Of a chunk's two, once they are final.
  // The description has the offsets of the indexes from the start of their kind.
  struct RowGroup {
    Range description;
    Range column_indexes;
    Range offset_indexes;
    std::int64_t rows = 0;
  };

  Range keep(std::string_view bytes);
  [[nodiscard]] std::string fetch(Range range) const;

  const std::string temp_directory_;
  std::string kept_;  // The first bytes. The others are in the file.
  File file_;
  std::int64_t kept_bytes_ = 0;
  std::vector<RowGroup> groups_;
  std::int64_t chunks_ = 0;
  std::int64_t column_index_bytes_ = 0;
  std::int64_t offset_index_bytes_ = 0;
};

}  // namespace spillway::parquet_files
