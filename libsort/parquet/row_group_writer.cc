#include "libsort/parquet/row_group_writer.h"

#include <arrow/io/memory.h>

#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cell_arrays.h"
#include "libsort/parquet/cell_writer.h"
#include "libsort/parquet/parallel_pages.h"
#include "libsort/parquet/rank_writer.h"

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
    : file_(file), chunks_(file.schema.leaf_count()) {}

void RowGroupWriter::add(const arrow::ArrayVector& cells) {
  for (std::size_t leaf = 0; leaf < cells.size(); ++leaf) {
    const std::size_t bytes =
        CellArray(*cells[leaf]).bytes_before(cells[leaf]->length()) / 8 * 9 + kArrayBytes;
    // A column that was only a key is not kept, but counts until the last leaf is closed.
    Chunk& chunk = chunks_[std::min(leaf, chunks_.size() - 1)];
    if (leaf < chunks_.size()) chunk.cells.push_back(cells[leaf]->data());
    chunk.bytes += bytes;
    bytes_ += bytes;
  }
  rows_ += cells[0]->length();
}

// A filter starts with room for as many values as its chunk may have, and shrinks when it is
// written.
void RowGroupWriter::begin() {
  const parquet::SchemaDescriptor& schema = file_.schema.leaves();
  description_ = parquet::FileMetaDataBuilder::Make(&schema, file_.properties);
  group_ = description_->AppendRowGroup();
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(file_.properties->memory_pool());
  for (int leaf = 0; leaf < std::ssize(chunks_); ++leaf) {
    const LeafStyle& style = file_.schema.style(leaf);
    if (!style.has_bloom_filter) continue;
    const parquet::ColumnDescriptor& column = *schema.Column(leaf);
    const auto values = style.dictionary
                            ? std::min(rows_, static_cast<std::int64_t>(style.dictionary->size()))
                        : is_flat(column) ? rows_
                                          : static_cast<std::int64_t>(chunks_[leaf].bytes / 8);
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
  const LeafStyle& style = file_.schema.style(leaf);
  Chunk& chunk = chunks_[leaf];
  chunk.filter = filters_->CreateBloomFilter(static_cast<int>(leaf));
  chunk.offset_index = parquet::OffsetIndexBuilder::Make();
  if (style.has_known_type && description.descr()->sort_order() != parquet::SortOrder::UNKNOWN)
    chunk.column_index = parquet::ColumnIndexBuilder::Make(description.descr());
  const auto path = description.descr()->path();
  const parquet::Compression::type codec = properties.compression(path);
  auto pages = parquet::PageWriter::Open(
      file_.sink, codec, &description,
      /*row_group_ordinal=*/-1, /*column_chunk_ordinal=*/-1, properties.memory_pool(), is_buffered,
      /*header_encryptor=*/nullptr, /*data_encryptor=*/nullptr,
      /*page_write_checksum_enabled=*/true, chunk.column_index.get(), chunk.offset_index.get(),
      file_.codec_options);
  // A buffered chunk is small, and the others need not wait for it.
  if (!is_buffered && file_.team.size() > 1 && pages->has_compressor() &&
      !properties.dictionary_enabled(path) && chunk.bytes >= kMiB) {
    pages = std::make_unique<ParallelPages>(
        std::move(pages), [this, codec] { return parquet::GetCodec(codec, file_.codec_options); },
        *properties.memory_pool(), file_.team);
  }
  chunk.writer = parquet::ColumnWriter::Make(&description, std::move(pages), &properties, nullptr);
  if (style.key_values) chunk.writer->AddKeyValueMetadata(style.key_values);
}

void RowGroupWriter::encode(std::size_t leaf) {
  const LeafStyle& style = file_.schema.style(leaf);
  Chunk& chunk = chunks_[leaf];
  const auto categories = style.has_categories() ? style.categories->values() : nullptr;
  if (style.dictionary)
    return write_ranks(chunk.cells, *style.dictionary, categories, *chunk.writer, chunk.filter);
  if (categories) write_dictionary(categories, *chunk.writer);
  write_cells(chunk.cells, *chunk.writer, chunk.filter);
}

void RowGroupWriter::close(std::size_t leaf) {
  Chunk& chunk = chunks_[leaf];
  std::exchange(chunk.writer, nullptr)->Close();
  indexes_.push_back({serialize_index(chunk.column_index), serialize_index(chunk.offset_index)});
  chunk = {.bytes = chunk.bytes};
  if (leaf + 1 == chunks_.size()) end();
}

void RowGroupWriter::end() {
  group_->set_num_rows(rows_);
  group_->Finish(/*total_bytes_written=*/0);
  description_->SetIndexLocations(parquet::IndexKind::kBloomFilter,
                                  filters_->WriteTo(file_.sink.get()));
  const std::unique_ptr<parquet::FileMetaData> description = description_->Finish();
  const std::unique_ptr<parquet::RowGroupMetaData> group = description->RowGroup(0);
  std::int64_t encoded_bytes = 0;
  for (int leaf = 0; leaf < group->num_columns(); ++leaf)
    encoded_bytes += group->ColumnChunk(leaf)->total_uncompressed_size();
  const thrift::Struct file = thrift::parse_struct(description->SerializeToString());
  thrift::Struct fields =
      thrift::parse_struct(thrift::structs_of(file.at(thrift::kFileRowGroups))[0]);
  fields[thrift::kRowGroupBytes] = thrift::make_integer(thrift::Type::i64, encoded_bytes);
  file_.footer.add_row_group(std::move(fields), indexes_);
}

}  // namespace spillway::parquet_files
