#include "libsort/parquet/input.h"

#include <arrow/array/data.h>
#include <arrow/io/file.h>
#include <arrow/type.h>
#include <fcntl.h>
#include <parquet/column_reader.h>

#include "libsort/base/bytes.h"
#include "libsort/parquet/arrow_calls.h"

namespace spillway::parquet_files {
namespace {

constexpr std::int64_t kBatchBytes = 2 * kMiB;

// A stored size says nothing of how long the values are that a dictionary stands for, so a batch
// starts short, and then has as many rows as the one before it suggests. But short rows may be
// followed by long ones, so the rows that are left are also taken to have their share of the stored
// size.
constexpr std::int64_t kFirstBatchRows = 16;
constexpr std::int64_t kMostBatchRows = 65536;

// All batches of a row group share their dictionaries, so those do not count.
std::int64_t own_bytes(const arrow::ArrayData& array) {
  std::int64_t bytes = 0;
  for (const auto& buffer : array.buffers) bytes += buffer ? buffer->size() : 0;
  for (const auto& child : array.child_data) bytes += own_bytes(*child);
  return bytes;
}

void note_int96(const parquet::Int96& stamp, Input::Int96Needs& needs) {
  constexpr std::int64_t kEpochDay = 2'440'588;  // As a Julian day.
  constexpr std::int64_t kDaysOfNanoseconds = 106'750;
  needs.has_far_dates |= std::abs(std::int64_t{stamp.value[2]} - kEpochDay) > kDaysOfNanoseconds;
  needs.has_nanoseconds |= (std::uint64_t{stamp.value[1]} << 32 | stamp.value[0]) % 1000 != 0;
}

}  // namespace

bool is_all_coded(const parquet::ColumnChunkMetaData& chunk) {
  return chunk.has_dictionary_page() &&
         std::ranges::all_of(chunk.encoding_stats(), [](const auto& pages) {
           return pages.page_type == parquet::PageType::DICTIONARY_PAGE ||
                  pages.encoding == parquet::Encoding::RLE_DICTIONARY ||
                  pages.encoding == parquet::Encoding::PLAIN_DICTIONARY;
         });
}

template <typename Action>
auto Input::reading(Action action) const {
  return call_arrow(action, [&](const std::string& cause) {
    change_check_.verify();
    return Error(ErrorCode::bad_input, "cannot read " + name() + " as Parquet: " + cause, 0,
                 file_.path());
  });
}

Input::Input(const std::string& path, arrow::MemoryPool& pool, bool uses_threads,
             const Decoding& decoding)
    : file_(File::open_input(path)), pool_(pool) {
  if (!S_ISREG(file_.status().st_mode)) {
    throw Error(ErrorCode::bad_input,
                name() + " is not a regular file, which Parquet needs; save it first", 0,
                file_.path());
  }
  const int twin = fcntl(file_.fd(), F_DUPFD_CLOEXEC, 0);
  if (twin < 0) throw file_.failure("cannot read " + name(), errno);
  reading([&] {
    parquet::ReaderProperties pages(&pool);
    pages.enable_buffered_stream();
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties columns(uses_threads);
    columns.set_pre_buffer(false);
    columns.set_smallest_decimal_enabled(true);
    columns.set_coerce_int96_timestamp_unit(decoding.int96_unit);
    for (const int column : decoding.coded_columns) columns.set_read_dictionary(column, true);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(checked(arrow::io::ReadableFile::Open(twin, &pool)), pages));
    reader_ = checked(builder.memory_pool(&pool)->properties(columns)->Build());
    metadata_ = reader_->parquet_reader()->metadata();
    check(reader_->GetSchema(&schema_));
  });
}

void Input::add_int96_needs(Int96Needs& needs) const {
  constexpr std::int64_t kStep = 1024;
  std::array<std::int16_t, kStep> definitions;
  std::array<std::int16_t, kStep> repetitions;
  std::array<parquet::Int96, kStep> stamps;
  reading([&] {
    for (int column = 0; column < metadata_->num_columns(); ++column) {
      if (metadata_->schema()->Column(column)->physical_type() != parquet::Type::INT96) continue;
      for (int group = 0; group < metadata_->num_row_groups(); ++group) {
        const auto values = std::static_pointer_cast<parquet::Int96Reader>(
            reader_->parquet_reader()->RowGroup(group)->Column(column));
        for (std::int64_t count = 0; values->HasNext();) {
          values->ReadBatch(kStep, definitions.data(), repetitions.data(), stamps.data(), &count);
          for (std::int64_t i = 0; i < count; ++i) note_int96(stamps[i], needs);
        }
      }
    }
  });
}

std::optional<std::int64_t> Input::dictionary_bytes(int column) const {
  const parquet::SchemaDescriptor& leaves = *metadata_->schema();
  const int field = leaves.group_node()->FieldIndex(*leaves.Column(column)->schema_node());
  if (field < 0 || schema_->field(field)->type()->id() != arrow::Type::STRING) return std::nullopt;
  std::int64_t bytes = 0;
  for (int group = 0; group < metadata_->num_row_groups(); ++group) {
    const auto chunk = metadata_->RowGroup(group)->ColumnChunk(column);
    if (!is_all_coded(*chunk)) return std::nullopt;
    bytes += std::abs(chunk->data_page_offset() - chunk->dictionary_page_offset());
  }
  return bytes;
}

template <typename Take>
void Input::read_row_group(int number, Take take) {
  const auto group = metadata_->RowGroup(number);
  std::int64_t rows = kFirstBatchRows;
  std::int64_t rows_left = group->num_rows();
  const auto fit_rows = [&](std::int64_t most_rows, std::int64_t row_bytes,
                            std::int64_t unread_bytes) {
    row_bytes = std::max(row_bytes, unread_bytes / std::max<std::int64_t>(rows_left, 1));
    rows = std::clamp<std::int64_t>(kBatchBytes / (row_bytes + 1), 1, most_rows);
    reader_->set_batch_size(rows);
  };
  std::int64_t unread_bytes = group->total_byte_size();
  fit_rows(kFirstBatchRows, 0, unread_bytes);
  const auto batches = reading([&] { return checked(reader_->GetRecordBatchReader({number})); });
  for (;;) {
    const auto batch = reading([&] { return checked(batches->Next()); });
    if (batch == nullptr) return;
    std::int64_t bytes = 0;
    for (const auto& column : batch->column_data()) bytes += own_bytes(*column);
    unread_bytes -= bytes;
    rows_left -= batch->num_rows();
    if (!take(*batch, bytes)) return;
    fit_rows(std::min(16 * rows, kMostBatchRows),
             bytes / std::max<std::int64_t>(batch->num_rows(), 1), unread_bytes);
  }
}

std::size_t Input::measure_reading() {
  int largest = 0;
  for (int group = 1; group < metadata_->num_row_groups(); ++group) {
    if (metadata_->RowGroup(group)->total_byte_size() >
        metadata_->RowGroup(largest)->total_byte_size())
      largest = group;
  }
  std::int64_t bytes = 0;
  if (metadata_->num_row_groups() > 0) {
    std::int64_t read_bytes = 0;
    read_row_group(largest, [&](const arrow::RecordBatch& /*batch*/, std::int64_t batch_bytes) {
      bytes = std::max(bytes, pool_.bytes_allocated() - batch_bytes);
      return (read_bytes += batch_bytes) < kBatchBytes / 8;
    });
  }
  const std::int64_t footer_bytes =
      std::int64_t{metadata_->num_row_groups()} * metadata_->num_columns() * kFooterBytesPerChunk;
  return bytes + bytes / 4 + 3 * kBatchBytes + footer_bytes;
}

void Input::read(const std::function<void(const arrow::RecordBatch&)>& take) {
  for (int group = 0; group < metadata_->num_row_groups(); ++group) {
    read_row_group(group, [&](const arrow::RecordBatch& batch, std::int64_t /*bytes*/) {
      take(batch);
      return true;
    });
  }
  change_check_.verify();
}

}  // namespace spillway::parquet_files
