#include "libsort/parquet/row_group_writer.h"

#include <arrow/io/memory.h>
#include <arrow/util/byte_size.h>

#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cell_writer.h"
#include "libsort/parquet/cells.h"

namespace spillway::parquet_files {
namespace {

constexpr std::size_t kArrayBytes = kKiB;  // What holds an array, apart from its cells.

template <typename Builder>
std::string serialize_index(const std::unique_ptr<Builder>& index) {
  if (index == nullptr) return {};
  const auto bytes =
      checked(arrow::io::BufferOutputStream::Create(kKiB, arrow::system_memory_pool()));
  index->WriteTo(bytes.get());
  return checked(bytes->Finish())->ToString();
}

}  // namespace

RowGroupWriter::RowGroupWriter(FileWriting& file)
    : file_(file), chunks_(file.table.styles().size()) {}

void RowGroupWriter::add(const arrow::RecordBatch& batch) {
  for (int column = 0; column < batch.num_columns(); ++column) {
    const std::size_t bytes =
        arrow::util::TotalBufferSize(*batch.column_data(column)) + kArrayBytes;
    // A column that was only a key is freed with the last of the others.
    Chunk& chunk = chunks_[std::min<std::size_t>(column, chunks_.size() - 1)];
    if (column < std::ssize(chunks_)) chunk.cells.push_back(batch.column_data(column));
    chunk.bytes += bytes;
    bytes_ += bytes;
  }
  rows_ += batch.num_rows();
}

// A filter starts with room for as many values as its chunk may have, and shrinks when it is
// written.
void RowGroupWriter::begin() {
  const parquet::SchemaDescriptor& schema = file_.table.schema();
  description_ = parquet::FileMetaDataBuilder::Make(&schema, file_.properties);
  group_ = description_->AppendRowGroup();
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(file_.properties->memory_pool());
  for (int leaf = 0; leaf < std::ssize(chunks_); ++leaf) {
    if (!file_.table.styles()[leaf].has_bloom_filter) continue;
    const parquet::ColumnDescriptor& column = *schema.Column(leaf);
    const auto values =
        is_flat(column) ? rows_ : static_cast<std::int64_t>(chunks_[leaf].bytes / 8);
    properties.enable_bloom_filter(column.path(), {.ndv = values + 1, .fpp = 0.01});
  }
  filter_properties_ = properties.build();
  filters_ = parquet::BloomFilterBuilder::Make(&schema, filter_properties_.get());
  filters_->AppendRowGroup();
}

void RowGroupWriter::open(std::size_t leaf, bool is_buffered) {
  if (leaf == 0) begin();
  parquet::ColumnChunkMetaDataBuilder& description = *group_->NextColumnChunk();
  const parquet::WriterProperties& properties = *file_.properties;
  const LeafStyle& style = file_.table.styles()[leaf];
  Chunk& chunk = chunks_[leaf];
  chunk.filter = filters_->CreateBloomFilter(static_cast<int>(leaf));
  if (style.has_page_index) {
    chunk.column_index = parquet::ColumnIndexBuilder::Make(description.descr());
    chunk.offset_index = parquet::OffsetIndexBuilder::Make();
  }
  auto pages = parquet::PageWriter::Open(
      file_.sink, properties.compression(description.descr()->path()), &description,
      /*row_group_ordinal=*/-1, /*column_chunk_ordinal=*/-1, properties.memory_pool(), is_buffered,
      /*header_encryptor=*/nullptr, /*data_encryptor=*/nullptr,
      /*page_write_checksum_enabled=*/true, chunk.column_index.get(), chunk.offset_index.get(),
      file_.codec_options);
  chunk.writer = parquet::ColumnWriter::Make(&description, std::move(pages), &properties, nullptr);
  if (style.key_values) chunk.writer->AddKeyValueMetadata(style.key_values);
}

void RowGroupWriter::encode(std::size_t leaf) {
  const LeafStyle& style = file_.table.styles()[leaf];
  Chunk& chunk = chunks_[leaf];
  if (style.has_categories()) write_dictionary(style.categories->values(), *chunk.writer);
  write_cells(chunk.cells, *chunk.writer, chunk.filter);
}

void RowGroupWriter::close(std::size_t leaf) {
  Chunk& chunk = chunks_[leaf];
  encoded_bytes_ += std::exchange(chunk.writer, nullptr)->Close();
  indexes_.push_back({serialize_index(chunk.column_index), serialize_index(chunk.offset_index)});
  chunk = {.bytes = chunk.bytes};
  if (leaf + 1 == chunks_.size()) end();
}

void RowGroupWriter::end() {
  group_->set_num_rows(rows_);
  group_->Finish(encoded_bytes_);
  description_->SetIndexLocations(parquet::IndexKind::kBloomFilter,
                                  filters_->WriteTo(file_.sink.get()));
  file_.footer.add_row_group(*description_->Finish(), indexes_);
}

}  // namespace spillway::parquet_files
