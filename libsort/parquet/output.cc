#include "libsort/parquet/output.h"

#include <arrow/io/memory.h>
#include <spillway/block_codec.h>

#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cell_arrays.h"
#include "libsort/parquet/parallel_pages.h"
#include "libsort/parquet/rank_writer.h"
#include "libsort/parquet/row_group_copy.h"

namespace spillway::parquet_files {
namespace {

constexpr std::size_t kPageBytes = 256 * kKiB;
static_assert(Dictionary::kMostBytes <= kPageBytes);
// The pages and the dictionary of a chunk that is being encoded, and the hash table of the latter.
constexpr std::size_t kEncoderBytes = 10 * kPageBytes;
constexpr std::size_t kPlainEncoderBytes = 3 * kPageBytes;  // The same without a dictionary.
constexpr std::size_t kChunkBytes = 4 * kKiB;               // What describes a chunk.

std::size_t most_category_bytes(const FileSchema& schema) {
  std::size_t bytes = 0;
  for (const LeafStyle* const style : schema.styles())
    bytes = std::max(bytes, style->categories ? style->categories->size_bytes() : 0);
  return bytes;
}

// A filter takes under three bytes for each value that it might get, and those of a row group up to
// half as much as its cells. Those of two row groups may be open at once.
std::size_t filter_bytes(const FileSchema& schema, std::size_t row_group_bytes) {
  std::size_t bytes = 0;
  for (int leaf = 0; leaf < schema.leaf_count(); ++leaf) {
    const LeafStyle& style = schema.style(leaf);
    if (!style.has_bloom_filter) continue;
    bytes += style.dictionary                         ? 3 * style.dictionary->size()
             : is_flat(*schema.leaves().Column(leaf)) ? 3 * OutputLayout::kDefaultRowGroupRows
                                                      : row_group_bytes;
  }
  return std::min(2 * bytes, row_group_bytes / 2);
}

std::shared_ptr<parquet::WriterProperties> make_properties(const FileSchema& schema,
                                                           const OutputLayout& layout,
                                                           arrow::MemoryPool& pool) {
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(&pool)
      ->set_sorting_columns(layout.sorting_columns)
      ->data_pagesize(kPageBytes)
      ->write_batch_size(kRanksPerCall)  // So that it divides no call. Those of cells are shorter.
      ->dictionary_pagesize_limit(
          static_cast<std::int64_t>(std::max(kPageBytes, most_category_bytes(schema) + 1)))
      ->enable_write_page_index();
  for (int leaf = 0; leaf < schema.leaf_count(); ++leaf) {
    const LeafStyle& style = schema.style(leaf);
    const auto path = schema.leaves().Column(leaf)->path();
    if (!style.has_dictionary && !style.has_categories()) properties.disable_dictionary(path);
    if (!style.has_known_type) properties.disable_statistics(path);  // Its order is unknown too.
    if (style.encoding) properties.encoding(path, *style.encoding);
    properties.compression(path, layout.compression
                                     ? layout.compression->codec
                                     : style.codec.value_or(parquet::Compression::SNAPPY));
  }
  return properties.build();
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
    if (name != codec.codec->name) continue;
    return {compression, codec.options.level,
            codec.compresses()
                ? make_block_codec(*codec.codec, codec.options.level)->memory_bytes(2 * kPageBytes)
                : 0};
  }
  throw UsageError("for Parquet, --output-codec takes none, snappy, gzip, lz4 or zstd");
}

// It gathers small writes, such as a page's header. Arrow would keep only the text of a failure, so
// the sink keeps the Error.
class Output::Sink final : public arrow::io::OutputStream {
 public:
  explicit Sink(const File& file) : file_(file) {}

  using arrow::io::OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override try {
    constexpr std::size_t kMostGatheredBytes = 32 * kKiB;
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (is_holding_ || gathered_.size() + bytes.size() <= kMostGatheredBytes) {
      gathered_ += bytes;
    } else {
      flush();
      write(bytes);
    }
    return arrow::Status::OK();
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    return arrow::Status::IOError(failure_.emplace(error).what());
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return size_bytes(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

  [[nodiscard]] std::int64_t size_bytes() const { return written_bytes_ + std::ssize(gathered_); }
  [[nodiscard]] std::optional<Error> failure() {
    const std::lock_guard lock(mutex_);
    return failure_;
  }

  // What follows stays in memory until flush() or drop().
  void hold() {
    flush();
    is_holding_ = true;
  }
  void flush() {
    write(gathered_);
    drop();
  }
  void drop() {
    gathered_.clear();
    is_holding_ = false;
  }

 private:
  void write(std::string_view bytes) {
    write_fully(plain_queue(), file_, bytes, kStreamOffset);
    written_bytes_ += std::ssize(bytes);
  }

  const File& file_;
  std::int64_t written_bytes_ = 0;
  std::string gathered_;
  bool is_holding_ = false;
  std::mutex mutex_;  // Guards the failure, which the thread of another chunk may ask for.
  std::optional<Error> failure_;
};

// The oldest chunk may be of any size. The others have a quarter of a row group together, and an
// encoder takes at most four times its cells. A long value is copied into a page, a dictionary, a
// compressed page and the statistics.
std::size_t Output::memory_bytes(const FileSchema& schema, std::size_t row_group_bytes,
                                 std::size_t row_bytes, unsigned threads) {
  const std::size_t leaves = schema.leaf_count();
  const std::size_t chunks = std::min(2 * leaves, threads * ChunkSchedule::kChunksPerThread);
  const std::size_t encoder_bytes =
      std::max(kEncoderBytes, kPlainEncoderBytes + ParallelPages::memory_bytes(threads)) +
      std::min((chunks - 1) * kEncoderBytes, row_group_bytes);
  return ChunkSchedule::memory_bytes(row_group_bytes) + filter_bytes(schema, row_group_bytes) +
         encoder_bytes + 10 * row_bytes + 8 * most_category_bytes(schema) +
         2 * leaves * kChunkBytes + Footer::kMostMemoryBytes;
}

Output::Output(const File& file, const FileSchema& schema, const OutputLayout& layout, Team& team,
               arrow::MemoryPool& pool)
    : layout_(layout),
      sink_(std::make_shared<Sink>(file)),
      file_{.schema = schema, .team = team, .sink = sink_, .footer = Footer(layout.temp_directory)},
      schedule_(file_, layout.row_group_bytes) {
  file_.writing = [sink = sink_, &file](const std::function<void()>& action) {
    call_arrow(action, [&](const std::string& cause) {
      return sink->failure().value_or(Error(ErrorCode::bad_input,
                                            "cannot write " + file.name() + " as Parquet: " + cause,
                                            0, file.path()));
    });
  };
  file_.writing([&] {
    file_.properties = make_properties(schema, layout, pool);
    if (layout.compression && layout.compression->level)
      file_.codec_options.compression_level = *layout.compression->level;
    check(sink_->Write("PAR1"));
  });
}

void Output::add(const arrow::ArrayVector& cells) {
  file_.writing([&] {
    for (std::int64_t row = 0, end = 0; row < cells[0]->length(); row = end) {
      if (!filling_) filling_ = std::make_shared<RowGroupWriter>(file_);
      end = row + std::min(cells[0]->length() - row, layout_.row_group_rows - filling_->rows());
      filling_->add(slice(cells, row, end));
      if (filling_->bytes() >= layout_.row_group_bytes ||
          filling_->rows() == layout_.row_group_rows)
        end_row_group();
      schedule_.await_room(filling_ ? filling_->bytes() : 0);
    }
  });
}

void Output::end_row_group() {
  if (filling_) schedule_.add(std::exchange(filling_, nullptr));
}

void Output::copy(const Input& input, std::size_t row_group) {
  file_.writing([&] {
    end_row_group();
    schedule_.drain();
    copy_row_group(input, row_group, file_);
  });
}

std::uint64_t Output::try_row_group(std::span<const arrow::ArrayVector> batches) {
  file_.writing([&] {
    sink_->hold();
    filling_ = std::make_shared<RowGroupWriter>(file_);
    for (const arrow::ArrayVector& cells : batches) filling_->add(cells);
    end_row_group();
    schedule_.drain();
  });
  return most_bytes();
}

void Output::keep_row_group() { sink_->flush(); }

void Output::drop_row_group() {
  sink_->drop();
  file_.footer.drop_last_row_group();
}

std::uint64_t Output::most_bytes() {
  constexpr std::int64_t kCountBytes = 16;  // Of the rows, and of the row groups.
  if (!empty_footer_bytes_) {
    arrow::io::MockOutputStream counter;
    file_.writing([&] { write_footer(Footer(layout_.temp_directory), counter); });
    empty_footer_bytes_ = counter.GetExtentBytesWritten() + kCountBytes;
  }
  return sink_->size_bytes() + *empty_footer_bytes_ + file_.footer.most_bytes();
}

void Output::write_footer(const Footer& footer, arrow::io::OutputStream& sink) const {
  const auto description =
      parquet::FileMetaDataBuilder::Make(&file_.schema.leaves(), file_.properties);
  footer.write(*description->Finish(layout_.key_values), file_.schema.columns(), sink);
}

std::uint64_t Output::finish() {
  file_.writing([&] {
    end_row_group();
    schedule_.drain();
    write_footer(file_.footer, *sink_);
  });
  sink_->flush();
  return sink_->size_bytes();
}

}  // namespace spillway::parquet_files
