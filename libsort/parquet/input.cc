#include "libsort/parquet/input.h"

#include <arrow/io/file.h>
#include <arrow/util/key_value_metadata.h>
#include <fcntl.h>
#include <numeric>

#include "libsort/base/bytes.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cell_reader.h"

namespace spillway::parquet_files {
namespace {

std::shared_ptr<parquet::FileMetaData> decode_footer(const thrift::Struct& footer) {
  const std::string bytes = thrift::serialize(footer);
  auto size = static_cast<std::uint32_t>(bytes.size());
  return parquet::FileMetaData::Make(bytes.data(), &size);
}

struct LeafShare {
  int leaf = 0;
  std::size_t array_bytes = 0;
};

// The largest come first, as they take longest. Stored sizes do not tell what a dictionary's values
// will take, so a third of a batch is shared equally.
std::vector<LeafShare> share_batch(const parquet::RowGroupMetaData& group) {
  std::vector<double> sizes(group.num_columns());
  for (int leaf = 0; leaf < group.num_columns(); ++leaf)
    sizes[leaf] =
        std::max(static_cast<double>(group.ColumnChunk(leaf)->total_uncompressed_size()), 1.0);
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  std::vector<LeafShare> shares;
  for (int leaf = 0; leaf < group.num_columns(); ++leaf) {
    const double share = (1.0 / group.num_columns() + 2 * sizes[leaf] / total) / 3;
    shares.push_back({leaf, std::max(static_cast<std::size_t>(share * Input::kBatchBytes), kKiB)});
  }
  std::ranges::stable_sort(shares, std::greater<>(), &LeafShare::array_bytes);
  return shares;
}

// All leaves read up to the same row. One whose cells turn out long gets there in several arrays,
// and a batch ends wherever an array does. The batch before it is passed on meanwhile.
void read_batches(const Input& input, parquet::RowGroupReader& group, Workers& workers,
                  arrow::ArrayVector& batch, const std::function<void()>& pass_on) {
  constexpr std::int64_t kMostRows = 65536;
  const int leaves = group.metadata()->num_columns();
  const std::vector<LeafShare> shares = share_batch(*group.metadata());
  std::vector<std::unique_ptr<CellReader>> readers(leaves);
  arrow::ArrayVector unsent(leaves);
  const std::int64_t rows = group.metadata()->num_rows();
  for (std::int64_t row = 0, step = kMostRows; row < rows;) {
    const std::int64_t end = std::min(row + step, rows);
    std::int64_t longest = 0;
    for (std::int64_t count = 0; row < end; row += count) {
      workers.for_each(
          leaves,
          [&](std::size_t task) {
            const auto [leaf, array_bytes] = shares[task];
            if (!readers[leaf]) readers[leaf] = CellReader::make(input, group, leaf, array_bytes);
            if (!unsent[leaf]) unsent[leaf] = readers[leaf]->read(end - row);
          },
          pass_on);
      count = std::ranges::min(unsent, {}, &arrow::Array::length)->length();
      longest = std::max(longest, count);
      for (auto& array : unsent) {
        batch.push_back(array->Slice(0, count));
        array = array->length() > count ? array->Slice(count) : nullptr;
      }
    }
    step = std::min(longest == step ? step + step / 8 + 1 : longest - longest / 4, kMostRows);
  }
}

}  // namespace

template <typename Action>
void Input::reading(Action action) const {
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
  constexpr int kRowGroupRowCount = 3;
  std::uint64_t rows = 0;
  for (const arrow::io::ReadRange& range : row_groups_) {
    thrift::Cursor cursor(*source_, range);
    cursor.read_struct([&](int id, thrift::Type type) {
      if (id != kRowGroupRowCount) return cursor.skip(type);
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

void Input::for_each_row_group(const std::function<void(parquet::RowGroupReader&)>& visit) const {
  parquet::ReaderProperties properties(&pool_);
  properties.enable_buffered_stream();
  properties.set_buffer_size(kKiB);  // It grows to what a page needs.
  properties.set_page_checksum_verification(true);
  reading([&] {
    thrift::Struct footer = footer_;
    for (const auto& [offset, length] : row_groups_) {
      footer[thrift::kFileRowGroups].bytes =
          thrift::list_head(1) + checked(source_->ReadAt(offset, length))->ToString();
      const auto file =
          parquet::ParquetFileReader::Open(source_, properties, decode_footer(footer));
      const auto group = file->RowGroup(0);
      if (group->metadata()->num_rows() == 0) continue;
      if (group->metadata()->num_columns() != metadata_->num_columns())
        throw parquet::ParquetException("a row group has not the columns of the schema");
      visit(*group);
    }
  });
  change_check_.verify();
}

void Input::read(Workers& workers, const std::function<void(arrow::ArrayVector)>& take) const {
  arrow::ArrayVector batch;
  const auto pass_on = [&] {
    if (!batch.empty()) take(std::exchange(batch, {}));
  };
  for_each_row_group(
      [&](parquet::RowGroupReader& group) { read_batches(*this, group, workers, batch, pass_on); });
  reading(pass_on);
}

}  // namespace spillway::parquet_files
