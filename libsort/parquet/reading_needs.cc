#include "libsort/parquet/reading_needs.h"

#include <arrow/array/array_binary.h>

#include "libsort/parquet/cell_reader.h"
#include "libsort/parquet/cells.h"

namespace spillway::parquet_files {
namespace {

struct PageHeader {
  bool is_dictionary = false;
  std::size_t decoded_bytes = 0;
  std::size_t stored_bytes = 0;
  std::size_t values = 0;
};

PageHeader read_page_header(thrift::Reader& reader) {
  // The ids in parquet.thrift. The headers of all kinds of pages start with their count of values.
  enum { kValues = 1, kDecodedSize, kStoredSize, kData = 5, kDictionary = 7, kDataV2 };
  const auto read_size = [&] { return static_cast<std::uint32_t>(reader.read_integer()); };
  PageHeader header;
  reader.read_struct([&](int id, thrift::Type type) {
    if (id == kDecodedSize) {
      header.decoded_bytes = read_size();
    } else if (id == kStoredSize) {
      header.stored_bytes = read_size();
    } else if (id == kData || id == kDictionary || id == kDataV2) {
      header.is_dictionary = id == kDictionary;
      reader.read_struct([&](int inner_id, thrift::Type inner_type) {
        if (inner_id != kValues) return reader.skip(inner_type);
        header.values = read_size();
      });
    } else {
      reader.skip(type);
    }
  });
  return header;
}

struct ChunkSizes {
  std::size_t stored_page_bytes = 0;  // Each is that of the largest page.
  std::size_t decoded_page_bytes = 0;
  std::size_t dictionary_bytes = 0;  // Once it is decoded.
  std::size_t value_bytes = 0;       // The largest average of a page.
};

ChunkSizes read_chunk_sizes(const Input& input, const parquet::ColumnChunkMetaData& chunk) {
  const std::size_t entry_bytes = chunk.type() == parquet::Type::BYTE_ARRAY             ? 20
                                  : chunk.type() == parquet::Type::FIXED_LEN_BYTE_ARRAY ? 8
                                                                                        : 0;
  std::int64_t start = std::max<std::int64_t>(chunk.data_page_offset(), 0);
  if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0)
    start = std::min(start, chunk.dictionary_page_offset());
  thrift::Reader reader(input.source(),
                        {start, static_cast<std::int64_t>(input.size_bytes()) - start});
  ChunkSizes sizes;
  for (std::int64_t values = chunk.num_values();
       values > 0 && reader.position() - start < chunk.total_compressed_size();) {
    const PageHeader page = read_page_header(reader);
    reader.skip_bytes(page.stored_bytes);
    sizes.stored_page_bytes = std::max(sizes.stored_page_bytes, page.stored_bytes);
    sizes.decoded_page_bytes = std::max(sizes.decoded_page_bytes, page.decoded_bytes);
    sizes.value_bytes =
        std::max(sizes.value_bytes, page.decoded_bytes / std::max<std::size_t>(page.values, 1));
    if (page.is_dictionary) {
      sizes.dictionary_bytes = page.decoded_bytes + page.values * entry_bytes;
    } else {
      values -= static_cast<std::int64_t>(page.values);
    }
  }
  return sizes;
}

// A column's reader, with the state of its codec.
std::size_t decoder_bytes(parquet::Compression::type codec) {
  const bool has_state = codec == parquet::Compression::GZIP || codec == parquet::Compression::ZSTD;
  return has_state ? 64 * kKiB : 24 * kKiB;
}

std::size_t longest_cell_bytes(parquet::RowGroupReader& group, int leaf) {
  const auto reader = CellReader::make(group, leaf, kMiB);
  std::size_t longest = 0;
  for (std::int64_t rows = group.metadata()->num_rows(); rows > 0;) {
    const auto cells = std::static_pointer_cast<arrow::BinaryArray>(reader->read(rows));
    for (const auto& cell : *cells) longest = std::max(longest, cell.value_or("").size());
    rows -= cells->length();
  }
  return longest;
}

}  // namespace

void ReadingNeeds::cover(const Input& input, parquet::RowGroupReader& group,
                         std::size_t suspect_page_bytes) {
  std::size_t pages = 0;
  std::size_t row = 0;
  for (int leaf = 0; leaf < group.metadata()->num_columns(); ++leaf) {
    const auto chunk = group.metadata()->ColumnChunk(leaf);
    const ChunkSizes sizes = read_chunk_sizes(input, *chunk);
    pages += sizes.stored_page_bytes + sizes.dictionary_bytes + decoder_bytes(chunk->compression());
    if (chunk->compression() != parquet::Compression::UNCOMPRESSED)
      pages += sizes.decoded_page_bytes;
    if (cell_type(*group.metadata()->schema()->Column(leaf))->id() != arrow::Type::BINARY) {
      row += sizes.value_bytes;
      continue;
    }
    largest_page_bytes = std::max(largest_page_bytes, sizes.decoded_page_bytes);
    row += sizes.decoded_page_bytes > suspect_page_bytes ? longest_cell_bytes(group, leaf)
                                                         : sizes.value_bytes;
  }
  page_bytes = std::max(page_bytes, pages);
  row_bytes = std::max(row_bytes, row);
}

}  // namespace spillway::parquet_files
