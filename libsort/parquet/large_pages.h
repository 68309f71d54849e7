// Reads a chunk of binaries whose pages are too large for memory. Writers end a page after so many
// rows, so a few hundred long values make one of 100 MB.
//
// Each page is decompressed into a temporary file, which Arrow's decoder reads through a mapping.
// What has been read is dropped from memory again. The decoder would copy a dictionary, so for one
// of long values it gets a dictionary of pointers to them.
#pragma once

#include <parquet/column_reader.h>

#include "libsort/parquet/input.h"
#include "libsort/parquet/page_headers.h"

namespace spillway::parquet_files {

class LargePages final : public parquet::PageReader {
 public:
  // A decoder is to take no more values at once. Those are in memory, beside kMemoryBytes.
  static constexpr std::int64_t kMostValues = 4;
  static constexpr std::size_t kMemoryBytes = 8 << 20;

  static bool is_needed(const Input& input, const parquet::ColumnChunkMetaData& chunk);
  static bool has_long_values(const PageHeader& dictionary);

  // Borrows the input.
  LargePages(const Input& input, const parquet::ColumnChunkMetaData& chunk)
      : input_(input), codec_(chunk.compression()), headers_(input.source(), chunk) {}

  std::shared_ptr<parquet::Page> NextPage() override;
  void set_max_page_header_size(std::uint32_t /*size*/) override {}

  // Call it with the values that the decoder has just given, before they are used.
  void resolve(std::span<parquet::ByteArray> values);

 private:
  class Mapping;

  [[nodiscard]] std::shared_ptr<Mapping> decompress(const PageHeader& header,
                                                    std::int64_t plain_bytes) const;
  std::shared_ptr<arrow::Buffer> point_to_values(std::int32_t count);
  void note_touched(std::size_t bytes);

  const Input& input_;
  const parquet::Compression::type codec_;
  PageHeaders headers_;
  std::shared_ptr<Mapping> page_;
  std::shared_ptr<Mapping> dictionary_;  // Null unless the decoder has pointers into it.
  bool page_has_pointers_ = false;
  std::size_t touched_bytes_ = 0;
};

}  // namespace spillway::parquet_files
