#include "libsort/parquet/input.h"

#include <arrow/io/file.h>
#include <arrow/util/key_value_metadata.h>
#include <fcntl.h>

#include "libsort/base/bytes.h"
#include "libsort/parquet/arrow_calls.h"

namespace spillway::parquet_files {
namespace {

std::shared_ptr<parquet::FileMetaData> decode_footer(const thrift::Struct& footer) {
  const std::string bytes = thrift::serialize(footer);
  auto size = static_cast<std::uint32_t>(bytes.size());
  return parquet::FileMetaData::Make(bytes.data(), &size);
}

}  // namespace

void Input::reading(const std::function<void()>& action) const {
  call_arrow(action, [&](const std::string& cause) {
    change_check_.verify();
    return Error(ErrorCode::bad_input, "cannot read " + name() + " as Parquet: " + cause, 0,
                 file_.path());
  });
}

Input::Input(const std::string& path, std::string temp_directory, arrow::MemoryPool& pool)
    : temp_directory_(std::move(temp_directory)), pool_(pool), file_(File::open_input(path)) {
  if (!S_ISREG(file_.status().st_mode)) {
    throw Error(ErrorCode::bad_input,
                name() + " is not a regular file, which Parquet needs; save it first", 0,
                file_.path());
  }
  const int twin = fcntl(file_.fd(), F_DUPFD_CLOEXEC, 0);
  if (twin < 0) throw file_.read_failure(errno);
  reading([&] {
    source_ = checked(arrow::io::ReadableFile::Open(twin, &pool_));
    read_footer();
    metadata_ = decode_footer(footer_);
    footer_.erase(thrift::kFileKeyValues);
    if (metadata_->num_columns() == 0) throw parquet::ParquetException("it has no columns");
    check(parquet::arrow::SchemaManifest::Make(metadata_->schema(), metadata_->key_value_metadata(),
                                               parquet::ArrowReaderProperties(), &manifest_));
    row_count_ = count_rows();
  });
}

// A file ends with its footer, that one's size as a u32, and the signature.
void Input::read_footer() {
  constexpr std::int64_t kTailBytes = 8;
  const std::int64_t tail_offset = checked(source_->GetSize()) - kTailBytes;
  const std::string tail =
      tail_offset < 0 ? "" : checked(source_->ReadAt(tail_offset, kTailBytes))->ToString();
  if (tail.size() != kTailBytes || !tail.ends_with("PAR1"))
    throw parquet::ParquetException("it has no footer, so it is cut short or of another format");
  const std::int64_t size = load<std::uint32_t>(tail.data());
  thrift::Cursor cursor(*source_, {tail_offset - size, size});
  cursor.read_struct([&](int id, thrift::Type type) {
    if (id == thrift::kFileRowGroups) {
      row_groups_ = cursor.skip_structs();
      footer_[id] = thrift::make_list({});
    } else {
      footer_[id] = {type, cursor.read_bytes_of(type)};
    }
  });
}

// Some writers leave the footer's own total at 0.
std::int64_t Input::count_rows() const {
  std::uint64_t rows = 0;
  for (const arrow::io::ReadRange& range : row_groups_) {
    thrift::Cursor cursor(*source_, range);
    cursor.read_struct([&](int id, thrift::Type type) {
      if (id != thrift::kRowGroupRowCount) return cursor.skip(type);
      const std::int64_t count = cursor.read_integer();
      if (count < 0) throw parquet::ParquetException("a row group has a negative number of rows");
      rows += count;
    });
  }
  return static_cast<std::int64_t>(rows);
}

std::string Input::key_value(std::string_view key) const {
  const auto& pairs = metadata_->key_value_metadata();
  return pairs ? pairs->Get(key).ValueOr("") : "";
}

// Readers distrust the statistics of a file that gives no order for its columns. They also know
// that parquet-cpp 1 marked some compressed pages as plain.
bool Input::has_portable_chunks() const {
  for (int leaf = 0; leaf < metadata_->num_columns(); ++leaf) {
    const parquet::ColumnDescriptor& column = *metadata_->schema()->Column(leaf);
    if (column.column_order().get_order() != parquet::ColumnOrder::TYPE_DEFINED_ORDER ||
        !column.logical_type()->is_valid())
      return false;
  }
  return !metadata_->writer_version().VersionLt(
      parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
}

void Input::check_range(arrow::io::ReadRange range) const {
  if (range.offset < 0 || range.length < 0 ||
      range.length > static_cast<std::int64_t>(size_bytes()) - range.offset)
    throw parquet::ParquetException("its footer points outside the file");
}

std::string Input::read_bytes(arrow::io::ReadRange range) const {
  std::string bytes;
  reading([&] {
    check_range(range);
    bytes.resize(range.length);
    if (checked(source_->ReadAt(range.offset, range.length, bytes.data())) != range.length)
      throw parquet::ParquetException("it is cut short");
  });
  return bytes;
}

std::string Input::stored_row_group(std::size_t number) const {
  return read_bytes(row_groups_.at(number));
}

Input::RowGroup Input::open_row_group(std::size_t number) const {
  parquet::ReaderProperties properties(&pool_);
  properties.enable_buffered_stream();
  properties.set_buffer_size(kKiB);  // It grows to what a page needs.
  properties.set_page_checksum_verification(true);
  thrift::Struct footer = footer_;
  footer[thrift::kFileRowGroups].bytes = thrift::list_head(1) + stored_row_group(number);
  RowGroup group{parquet::ParquetFileReader::Open(source_, properties, decode_footer(footer))};
  group.reader = group.file->RowGroup(0);
  if (group.reader->metadata()->num_rows() == 0) return {};
  if (group.reader->metadata()->num_columns() != metadata_->num_columns())
    throw parquet::ParquetException("a row group has not the columns of the schema");
  return group;
}

void Input::visit_row_group(std::size_t number, const Visit& visit) const {
  reading([&] {
    const RowGroup group = open_row_group(number);
    if (group.reader) visit(number, *group.reader);
  });
}

void Input::for_each_row_group(const Visit& visit) const {
  for (std::size_t number = 0; number < row_groups_.size(); ++number)
    visit_row_group(number, visit);
  verify_unchanged();
}

}  // namespace spillway::parquet_files
