// Decompresses a page from one file into another, a piece at a time.
#pragma once

#include <arrow/io/interfaces.h>
#include <parquet/types.h>

#include "libsort/io/file.h"

namespace spillway::parquet_files {

bool can_stream(parquet::Compression::type codec);

// Appends to the `size_bytes` that `target` has, and returns its new size. Throws a
// ParquetException if the bytes are damaged.
std::size_t decompress_into(arrow::io::RandomAccessFile& source, arrow::io::ReadRange stored,
                            parquet::Compression::type codec, const File& target,
                            std::size_t size_bytes);

std::uint32_t crc_of(arrow::io::RandomAccessFile& source, arrow::io::ReadRange stored);

}  // namespace spillway::parquet_files
