#include "libsort/parquet/output.h"

#include <arrow/io/memory.h>
#include <arrow/util/byte_size.h>
#include <parquet/bloom_filter_writer.h>
#include <parquet/page_index.h>

#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cell_writer.h"
#include "libsort/parquet/cells.h"

namespace spillway::parquet_files {
namespace {

constexpr std::int64_t kMostRowGroupRows = 1 << 20;
constexpr std::size_t kPageBytes = 256 * kKiB;
constexpr std::size_t kChunksPerThread = 2;
// The pages and the dictionary of a chunk that is being encoded, and the hash table of the latter.
constexpr std::size_t kEncoderBytes = 10 * kPageBytes;
// What describes a chunk, and what holds an array, apart from its cells.
constexpr std::size_t kChunkBytes = 4 * kKiB;
constexpr std::size_t kArrayBytes = kKiB;

std::size_t most_category_bytes(const Table& table) {
  std::size_t bytes = 0;
  for (const LeafStyle& style : table.styles())
    bytes = std::max(bytes, style.categories ? style.categories->size_bytes() : 0);
  return bytes;
}

bool has_categories(const LeafStyle& style) {
  return style.categories && style.categories->size_bytes() > 0;
}

std::shared_ptr<parquet::WriterProperties> make_properties(const Table& table,
                                                           const OutputLayout& layout) {
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(arrow::system_memory_pool())
      ->set_sorting_columns(layout.sorting_columns)
      ->data_pagesize(kPageBytes)
      ->dictionary_pagesize_limit(
          static_cast<std::int64_t>(std::max(kPageBytes, most_category_bytes(table) + 1)))
      ->disable_write_page_index();
  for (int leaf = 0; leaf < table.schema().num_columns(); ++leaf) {
    const LeafStyle& style = table.styles()[leaf];
    const auto path = table.schema().Column(leaf)->path();
    if (!style.has_dictionary && !has_categories(style)) properties.disable_dictionary(path);
    if (!style.has_known_type) properties.disable_statistics(path);  // Its order is unknown too.
    if (style.encoding) properties.encoding(path, *style.encoding);
    if (style.has_page_index) properties.enable_write_page_index(path);
    properties.compression(path, layout.compression
                                     ? layout.compression->codec
                                     : style.codec.value_or(parquet::Compression::UNCOMPRESSED));
  }
  return properties.build();
}

template <typename Builder>
std::string serialize_index(const std::unique_ptr<Builder>& index) {
  if (index == nullptr) return {};
  const auto bytes =
      checked(arrow::io::BufferOutputStream::Create(kKiB, arrow::system_memory_pool()));
  index->WriteTo(bytes.get());
  return checked(bytes->Finish())->ToString();
}

}  // namespace

Compression parquet_compression(const OutputCodec& codec) {
  constexpr std::pair<std::string_view, parquet::Compression::type> kCodecs[] = {
      {"none", parquet::Compression::UNCOMPRESSED},
      {"snappy", parquet::Compression::SNAPPY},
      {"gzip", parquet::Compression::GZIP},
      {"lz4", parquet::Compression::LZ4},
      {"zstd", parquet::Compression::ZSTD}};
  for (const auto& [name, compression] : kCodecs) {
    if (name == codec.codec->name) return {compression, codec.options.level};
  }
  throw UsageError("for Parquet, --output-codec takes none, snappy, gzip, lz4 or zstd");
}

// Arrow would keep only the text of a failure, so the sink keeps the Error.
class Output::Sink final : public arrow::io::OutputStream {
 public:
  explicit Sink(const File& file) : file_(file) {}

  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    if (failure) return arrow::Status::IOError("the output has failed");
    try {
      write_fully(plain_queue(), file_,
                  {static_cast<const char*>(data), static_cast<std::size_t>(size)}, kStreamOffset);
    } catch (const Error& error) {
      return arrow::Status::IOError(failure.emplace(error).what());
    }
    size_bytes += size;
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return size_bytes; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

  std::int64_t size_bytes = 0;
  std::optional<Error> failure;

 private:
  const File& file_;
};

template <typename Action>
void Output::writing(Action action) {
  call_arrow(action, [&](const std::string& cause) {
    const File& file = file_.file();
    return sink_->failure.value_or(Error(ErrorCode::bad_input,
                                         "cannot write " + file.name() + " as Parquet: " + cause, 0,
                                         file.path()));
  });
}

struct Output::Chunk {
  std::unique_ptr<parquet::ColumnIndexBuilder> column_index;
  std::unique_ptr<parquet::OffsetIndexBuilder> offset_index;
  std::shared_ptr<parquet::ColumnWriter> writer;
};

// Chunks that wait for their turn have up to a quarter of the cells, in buffers that double. Bloom
// filters take up to half as much as the cells. A long value is copied into a page, a dictionary, a
// compressed page and the statistics.
std::size_t Output::memory_bytes(const Table& table, std::size_t row_group_bytes,
                                 std::size_t row_bytes, unsigned threads) {
  const std::size_t leaves = table.styles().size();
  const bool has_filters = std::ranges::any_of(table.styles(), &LeafStyle::has_bloom_filter);
  return row_group_bytes * (has_filters ? 4 : 3) / 2 + 10 * row_bytes +
         std::min(leaves, threads * kChunksPerThread) * kEncoderBytes +
         8 * most_category_bytes(table) + leaves * kChunkBytes + Footer::kMostMemoryBytes;
}

Output::Output(OutputFile& file, const Table& table, OutputLayout layout, Workers& workers)
    : file_(file),
      table_(table),
      layout_(std::move(layout)),
      workers_(workers),
      sink_(std::make_shared<Sink>(file.file())),
      properties_(make_properties(table, layout_)),
      footer_(layout_.temp_directory),
      cells_(table.styles().size()),
      cell_bytes_(cells_.size()) {
  writing([&] { check(sink_->Write("PAR1")); });
}

void Output::write(const arrow::RecordBatch& batch) {
  for (int column = 0; column < batch.num_columns(); ++column) {
    const std::size_t bytes = arrow::util::TotalBufferSize(*batch.column_data(column));
    held_bytes_ += bytes + kArrayBytes;
    if (column >= std::ssize(cells_)) continue;
    cells_[column].push_back(batch.column_data(column));
    cell_bytes_[column] += bytes;
  }
  rows_ += batch.num_rows();
  if (held_bytes_ >= layout_.row_group_bytes || rows_ >= kMostRowGroupRows)
    writing([&] { write_row_group(); });
}

// The chunks of a wave are encoded at once. The first goes straight to the file, and the others
// wait.
int Output::wave_end(int first_leaf) const {
  const std::size_t most =
      std::min(cells_.size(), first_leaf + workers_.count() * kChunksPerThread);
  std::size_t end = first_leaf + 1;
  for (std::size_t bytes = 0; end < most; ++end) {
    if ((bytes += cell_bytes_[end]) > layout_.row_group_bytes / 4) break;
  }
  return static_cast<int>(end);
}

Output::Chunk Output::open_chunk(int leaf, parquet::ColumnChunkMetaDataBuilder& description,
                                 parquet::BloomFilter* filter, bool is_buffered) const {
  const LeafStyle& style = table_.styles()[leaf];
  Chunk chunk;
  if (style.has_page_index) {
    chunk.column_index = parquet::ColumnIndexBuilder::Make(description.descr());
    chunk.offset_index = parquet::OffsetIndexBuilder::Make();
  }
  parquet::CodecOptions codec_options;
  if (layout_.compression && layout_.compression->level)
    codec_options.compression_level = *layout_.compression->level;
  auto pages = parquet::PageWriter::Open(
      sink_, properties_->compression(description.descr()->path()), &description,
      /*row_group_ordinal=*/-1, /*column_chunk_ordinal=*/-1, properties_->memory_pool(),
      is_buffered,
      /*header_encryptor=*/nullptr, /*data_encryptor=*/nullptr,
      /*page_write_checksum_enabled=*/true, chunk.column_index.get(), chunk.offset_index.get(),
      codec_options);
  chunk.writer =
      parquet::ColumnWriter::Make(&description, std::move(pages), properties_.get(), filter);
  if (style.key_values) chunk.writer->AddKeyValueMetadata(style.key_values);
  return chunk;
}

// A filter starts with room for as many values as its chunk may have, and shrinks when it is
// written.
std::shared_ptr<parquet::WriterProperties> Output::filter_properties() const {
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(properties_->memory_pool());
  for (int leaf = 0; leaf < std::ssize(cells_); ++leaf) {
    if (!table_.styles()[leaf].has_bloom_filter) continue;
    const parquet::ColumnDescriptor& column = *table_.schema().Column(leaf);
    const auto values = is_flat(column) ? rows_ : static_cast<std::int64_t>(cell_bytes_[leaf] / 8);
    properties.enable_bloom_filter(column.path(), {.ndv = values + 1, .fpp = 0.01});
  }
  return properties.build();
}

void Output::write_row_group() {
  const auto file = parquet::FileMetaDataBuilder::Make(&table_.schema(), properties_);
  parquet::RowGroupMetaDataBuilder& group = *file->AppendRowGroup();
  const auto filter_options = filter_properties();
  const auto filters = parquet::BloomFilterBuilder::Make(&table_.schema(), filter_options.get());
  filters->AppendRowGroup();
  std::vector<PageIndex> indexes;
  std::int64_t encoded_bytes = 0;
  for (int first = 0, end = 0; first < std::ssize(cells_); first = end) {
    end = wave_end(first);
    std::vector<Chunk> chunks;
    for (int leaf = first; leaf < end; ++leaf) {
      chunks.push_back(open_chunk(leaf, *group.NextColumnChunk(), filters->CreateBloomFilter(leaf),
                                  leaf > first));
    }
    workers_.for_each(chunks.size(), [&](std::size_t number) {
      const LeafStyle& style = table_.styles()[first + number];
      if (has_categories(style))
        write_dictionary(style.categories->values(), *chunks[number].writer);
      write_cells(cells_[first + number], *chunks[number].writer);
    });
    for (const Chunk& chunk : chunks) {
      encoded_bytes += chunk.writer->Close();
      indexes.push_back({serialize_index(chunk.column_index), serialize_index(chunk.offset_index)});
    }
  }
  group.set_num_rows(rows_);
  group.Finish(encoded_bytes);
  file->SetIndexLocations(parquet::IndexKind::kBloomFilter, filters->WriteTo(sink_.get()));
  footer_.add_row_group(*file->Finish(), indexes);

  for (arrow::ArrayDataVector& arrays : cells_) arrays.clear();
  std::ranges::fill(cell_bytes_, 0);
  held_bytes_ = 0;
  rows_ = 0;
}

std::uint64_t Output::commit() {
  writing([&] {
    if (rows_ > 0) write_row_group();
    const auto file = parquet::FileMetaDataBuilder::Make(&table_.schema(), properties_);
    footer_.write(*file->Finish(table_.key_values()), table_.stored_schema(), *sink_);
  });
  file_.commit(sink_->size_bytes);
  return sink_->size_bytes;
}

}  // namespace spillway::parquet_files
