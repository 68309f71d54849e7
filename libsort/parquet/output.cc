#include "libsort/parquet/output.h"

#include <arrow/io/interfaces.h>
#include <parquet/file_writer.h>

#include "libsort/base/bytes.h"
#include "libsort/parquet/arrow_calls.h"

namespace spillway::parquet_files {
namespace {

using parquet::Encoding;

// Building a dictionary that overflows only costs time, so a column has one if that held all of it.
void copy_encoding(const parquet::ColumnChunkMetaData& chunk,
                   parquet::WriterProperties::Builder& properties) {
  if (!is_all_coded(chunk)) properties.disable_dictionary(chunk.path_in_schema());
  for (const Encoding::type encoding : chunk.encodings()) {
    if (encoding == Encoding::DELTA_BINARY_PACKED ||
        encoding == Encoding::DELTA_LENGTH_BYTE_ARRAY || encoding == Encoding::DELTA_BYTE_ARRAY ||
        encoding == Encoding::BYTE_STREAM_SPLIT) {
      properties.encoding(chunk.path_in_schema(), encoding);
    }
  }
}

std::shared_ptr<parquet::WriterProperties> properties_like(const parquet::FileMetaData& model,
                                                           const OutputLayout& layout,
                                                           arrow::MemoryPool& pool) {
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(&pool)
      ->set_sorting_columns(layout.sorting_columns)
      ->data_pagesize(Output::kBytesPerColumn / 4)
      ->dictionary_pagesize_limit(Output::kBytesPerColumn / 4)
      ->enable_page_checksum()
      ->disable_write_page_index();  // That of the whole file would wait in memory.
  if (layout.compression) {
    properties.compression(layout.compression->first);
    if (layout.compression->second) properties.compression_level(*layout.compression->second);
  }
  for (int column = 0; model.num_row_groups() > 0 && column < model.num_columns(); ++column) {
    const auto chunk = model.RowGroup(0)->ColumnChunk(column);
    copy_encoding(*chunk, properties);
    if (!layout.compression) properties.compression(chunk->path_in_schema(), chunk->compression());
  }
  return properties.build();
}

}  // namespace

std::pair<parquet::Compression::type, std::optional<int>> parquet_compression(
    const OutputCodec& codec) {
  using parquet::Compression;
  constexpr std::pair<std::string_view, Compression::type> kCodecs[] = {
      {"none", Compression::UNCOMPRESSED},
      {"snappy", Compression::SNAPPY},
      {"gzip", Compression::GZIP},
      {"lz4", Compression::LZ4},
      {"zstd", Compression::ZSTD}};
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
    if (is_abandoned || failure) return arrow::Status::IOError("the output has failed");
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
  bool is_abandoned = false;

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

Output::Output(OutputFile& file, const Input& model, const OutputLayout& layout,
               arrow::MemoryPool& pool)
    : file_(file), pool_(pool), sink_(std::make_shared<Sink>(file.file())) {
  writing([&] {
    const parquet::FileMetaData& metadata = model.metadata();
    auto pages = parquet::ParquetFileWriter::Open(
        sink_,
        std::static_pointer_cast<parquet::schema::GroupNode>(metadata.schema()->schema_root()),
        properties_like(metadata, layout, pool), metadata.key_value_metadata());
    check(parquet::arrow::FileWriter::Make(
        &pool, std::move(pages), model.schema(),
        parquet::ArrowWriterProperties::Builder().set_use_threads(layout.uses_threads)->build(),
        &writer_));
  });
}

// Arrow's writer would add a footer, which makes a part of the result look whole in a pipe.
Output::~Output() { sink_->is_abandoned = true; }

void Output::write(const arrow::RecordBatch& batch, std::size_t most_bytes) {
  writing([&] {
    if (is_row_group_full_) check(writer_->NewBufferedRowGroup());
    check(writer_->WriteRecordBatch(batch));
  });
  is_row_group_full_ = static_cast<std::size_t>(pool_.bytes_allocated()) >= most_bytes;
}

std::uint64_t Output::commit() {
  writing([&] { check(writer_->Close()); });
  file_.commit(sink_->size_bytes);
  return sink_->size_bytes;
}

}  // namespace spillway::parquet_files
