// The headers of a column chunk's pages, read without the pages.
#pragma once

#include <parquet/metadata.h>

#include "libsort/parquet/thrift.h"

namespace spillway::parquet_files {

struct PageHeader {
  parquet::PageType::type type = parquet::PageType::UNDEFINED;
  arrow::io::ReadRange stored{0, 0};  // Where the page lies in the file.
  std::size_t decoded_bytes = 0;
  std::optional<std::uint32_t> crc;
  std::int32_t values = 0;
  thrift::Struct details;  // The part of the header that is for its type.
};

// Throws a ParquetException if a header is damaged.
class PageHeaders {
 public:
  // Borrows the file.
  PageHeaders(arrow::io::RandomAccessFile& file, const parquet::ColumnChunkMetaData& chunk);

  // That of the next page of data or dictionary.
  std::optional<PageHeader> next();

 private:
  const std::int64_t start_;
  const std::int64_t chunk_bytes_;
  std::int64_t values_left_;
  thrift::Cursor cursor_;
};

}  // namespace spillway::parquet_files
