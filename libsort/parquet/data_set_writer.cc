#include "libsort/parquet/data_set_writer.h"

#include <numeric>

#include "libsort/base/errors.h"
#include "libsort/io/partition_paths.h"
#include "libsort/parquet/cell_arrays.h"
#include "libsort/parquet/key_values.h"
#include "libsort/parquet/value_text.h"

namespace spillway::parquet_files {
namespace {

// A file that has less room than this share of its size takes no further row group.
constexpr double kLeastRoomShare = 0.1;

// The memory of the rows before each, and then of all.
std::vector<std::size_t> bytes_before_rows(const arrow::ArrayVector& cells) {
  std::vector<std::size_t> bytes(cells[0]->length() + 1);
  for (const auto& array : cells) {
    const CellArray view(*array);
    for (std::int64_t row = 0; row < std::ssize(bytes); ++row) bytes[row] += view.bytes_before(row);
  }
  return bytes;
}

}  // namespace

DataSetWriter::Changes::Changes(const FileSchema& schema, std::span<const std::size_t> columns) {
  for (const std::size_t column : columns) {
    for (int leaf = schema.first_leaf(column); leaf < schema.first_leaf(column + 1); ++leaf)
      leaves_.push_back(leaf);
  }
}

const std::vector<char>& DataSetWriter::Changes::find(const arrow::ArrayVector& cells) {
  const std::int64_t rows = cells[0]->length();
  is_change_.assign(rows, leaves_.empty() ? 1 : 0);
  if (last_.empty()) is_change_[0] = 1;
  last_.resize(leaves_.size());
  for (std::size_t number = 0; number < leaves_.size(); ++number) {
    const arrow::Array& array = *cells[leaves_[number]];
    const CellArray view(array);
    const auto cell = [&](std::int64_t row) {
      return view.is_null(row) ? std::nullopt : std::optional(view[row]);
    };
    if (cell(0) != last_[number]) is_change_[0] = 1;
    // Most batches lie within one partition, and their cells are then the same one row later.
    if (!array.RangeEquals(0, rows - 1, 1, array)) {
      for (std::int64_t row = 1; row < rows; ++row) {
        if (cell(row) != cell(row - 1)) is_change_[row] = 1;
      }
    }
    last_[number] = cell(rows - 1);
  }
  return is_change_;
}

DataSetWriter::DataSetWriter(const SortRequest& request, const FileSchema& schema,
                             const DataSetLayout& layout, OutputFiles& files, Team& team,
                             arrow::MemoryPool& pool)
    : sharding_(request.sharding),
      schema_(schema),
      partition_columns_(layout.partition_columns),
      leaf_order_(schema.leaf_count()),
      // A row group that may not fit is encoded in memory.
      layout_{.row_group_bytes =
                  sharding_.most_bytes ? layout.row_group_bytes / 2 : layout.row_group_bytes,
              .row_group_rows = static_cast<std::int64_t>(std::min<std::uint64_t>(
                  request.row_group_rows.value_or(OutputLayout::kDefaultRowGroupRows), INT32_MAX)),
              .temp_directory = request.temp_directory()},
      files_(files),
      team_(team),
      pool_(pool),
      partition_changes_(schema, layout.partition_columns),
      key_changes_(schema, layout.key_columns),
      end_share_(1 / static_cast<double>(sharding_.count.value_or(1))) {
  if (request.output_codec.codec != nullptr)
    layout_.compression = parquet_compression(request.output_codec);
  const auto is_stored = [&](std::size_t column) {
    return std::ranges::count(partition_columns_, column) == 0;
  };
  std::vector<Column> columns;
  arrow::FieldVector declared;
  for (std::size_t place = 0; place < schema.columns().size(); ++place) {
    const Column& column = schema.columns()[place];
    if (is_stored(place)) {
      columns.push_back(column);
      declared.push_back(column.declared);
    } else if (column.node->is_group() || column.node->is_repeated()) {
      throw UsageError("column " + in_quotes(column.name()) +
                       " is nested, and cannot name a directory; partition by a column of numbers, "
                       "dates or strings");
    }
  }
  if (columns.empty())
    throw UsageError("--partition-by names every column, which leaves none for the files");
  std::iota(leaf_order_.begin(), leaf_order_.end(), 0);
  std::stable_partition(leaf_order_.begin(), leaf_order_.end(), [&](int leaf) {
    return std::ranges::none_of(
        partition_columns_, [&](std::size_t column) { return schema.first_leaf(column) == leaf; });
  });
  file_schema_.emplace(std::move(columns), schema.leaves().name());
  for (const auto& [column, descending, nulls_first] : layout.order) {
    const auto leaf =
        std::ranges::find(leaf_order_, schema.first_leaf(column)) - leaf_order_.begin();
    if (is_stored(column))
      layout_.sorting_columns.push_back({static_cast<int>(leaf), descending, nulls_first});
  }
  KeyValues key_values = layout.key_values != nullptr ? *layout.key_values : KeyValues();
  if (!partition_columns_.empty()) key_values.forget_columns();
  if (sharding_.count || sharding_.most_bytes || !partition_columns_.empty())
    key_values.forget_extent();
  layout_.key_values = key_values.finish(declared);
}

std::string DataSetWriter::partition_at(const arrow::ArrayVector& cells, std::int64_t row) const {
  std::string directory;
  for (const std::size_t column : partition_columns_) {
    const int leaf = schema_.first_leaf(column);
    const CellArray view(*cells[leaf]);
    Partition partition{schema_.columns()[column].name()};
    if (!view.is_null(row)) {
      const Dictionary* const dictionary = schema_.style(leaf).dictionary.get();
      const std::string_view value = dictionary != nullptr
                                         ? dictionary->at(load<Dictionary::Rank>(view[row].data()))
                                         : view[row];
      ValueText(*schema_.leaves().Column(leaf)).print(value, partition.value.emplace());
    }
    directory += directory_for(partition);
  }
  return directory;
}

void DataSetWriter::add(const arrow::ArrayVector& cells, double share) {
  if (cells[0]->length() == 0) return;
  if (partition_columns_.empty()) return add_to_partition(cells, share);
  const std::vector<char>& is_change = partition_changes_.find(cells);
  for (auto row = is_change.begin(), end = row; row != is_change.end(); row = end) {
    end = std::find(row + 1, is_change.end(), 1);
    if (*row != 0) {
      end_partition();
      partition_ = partition_at(cells, row - is_change.begin());
    }
    add_to_partition(slice(cells, row - is_change.begin(), end - is_change.begin()), 0);
  }
}

void DataSetWriter::add_to_partition(const arrow::ArrayVector& cells, double share) {
  arrow::ArrayVector stored = cells;
  std::ranges::transform(leaf_order_, stored.begin(), [&](int leaf) { return cells[leaf]; });
  if (sharding_.count) return add_by_share(stored, key_changes_.find(cells), share);
  sharding_.most_bytes ? add_by_size(stored, key_changes_.find(cells)) : output().add(stored);
}

// What is left is shared out anew, so that a large key makes all later shards a little smaller.
void DataSetWriter::add_by_share(const arrow::ArrayVector& cells, std::span<const char> starts_key,
                                 double share) {
  const std::vector<std::size_t> before = bytes_before_rows(cells);
  const double share_per_byte =
      share / static_cast<double>(std::max<std::size_t>(before.back(), 1));
  std::int64_t begin = 0;
  for (std::int64_t row = 0; row < std::ssize(starts_key) && ended_files_ + 1 < sharding_.count;
       ++row) {
    const double taken = taken_share_ + share_per_byte * static_cast<double>(before[row]);
    const double half_row = share_per_byte * static_cast<double>(before[row + 1] - before[row]) / 2;
    if (starts_key[row] == 0 || taken + half_row < end_share_ || (row == begin && !output_))
      continue;
    output().add(slice(cells, std::exchange(begin, row), row));
    end_file();
    end_share_ =
        taken + (1 - taken) / static_cast<double>(sharding_.count.value_or(0) - ended_files_);
  }
  output().add(slice(cells, begin, std::ssize(starts_key)));
  taken_share_ += share;
}

void DataSetWriter::add_by_size(const arrow::ArrayVector& cells, std::span<const char> starts_key) {
  const std::vector<std::size_t> before = bytes_before_rows(cells);
  for (std::size_t row = 0; row < starts_key.size(); ++row)
    waiting_.push_back({static_cast<std::uint32_t>(before[row + 1] - before[row]) & INT32_MAX,
                        starts_key[row] != 0 ? 1U : 0U});
  waiting_batches_.push_back(cells);
  waiting_bytes_ += before.back();
  while (write_waiting(false)) {
  }
}

// Only encoding tells what rows take on disk. So it encodes as many as the last row group suggests,
// and tries again if they do not fit, or if the file would have room for many more. A row group
// ends where a key does, unless one key alone is too large. Returns false if it needs more rows
// first.
bool DataSetWriter::write_waiting(bool is_last) {
  const auto limit = static_cast<double>(sharding_.most_bytes.value_or(0));
  const auto most_cell_bytes = static_cast<double>(layout_.row_group_bytes);
  std::size_t most_rows = layout_.row_group_rows;
  for (bool may_grow = true; !waiting_.empty();) {
    const auto old_bytes = static_cast<double>(output().most_bytes());
    const double wanted_bytes =
        std::min(0.98 * (limit - old_bytes) / stored_per_byte_, most_cell_bytes);
    if (!is_last && static_cast<double>(waiting_bytes_) <= wanted_bytes &&
        waiting_.size() <= most_rows)
      return false;
    const std::size_t fitting = std::min(waiting_within(wanted_bytes), most_rows);
    std::size_t rows = fitting;
    while (rows > 0 && rows < waiting_.size() && waiting_[rows].starts_key == 0) --rows;
    const bool is_full_group = wanted_bytes == most_cell_bytes ||
                               fitting == static_cast<std::size_t>(layout_.row_group_rows);
    const bool is_forced = rows == 0;
    if (is_forced && has_rows_ && waiting_[0].starts_key != 0) {
      end_file();
      return true;
    }
    if (is_forced) {
      const std::size_t group_rows =
          std::clamp<std::size_t>(waiting_within(most_cell_bytes), 1, layout_.row_group_rows);
      for (rows = 1; rows < group_rows && waiting_[rows].starts_key == 0;) ++rows;
      if (rows == waiting_.size() && !is_last) return false;
    }

    const std::vector<arrow::ArrayVector> batches = first_waiting(rows);
    const auto new_bytes = static_cast<double>(output().try_row_group(batches));
    const std::size_t bytes = std::transform_reduce(batches.begin(), batches.end(), std::size_t{1},
                                                    std::plus(), cell_bytes);
    const double old_ratio =
        std::exchange(stored_per_byte_, (new_bytes - old_bytes) / static_cast<double>(bytes));
    const bool has_room = limit - new_bytes > kLeastRoomShare * limit;
    const bool is_too_large = new_bytes > limit && !is_forced;
    const bool is_too_small = may_grow && has_room && !is_full_group && rows < waiting_.size() &&
                              stored_per_byte_ < old_ratio;
    if (is_too_large || is_too_small) {
      output().drop_row_group();
      if (is_too_large) most_rows = rows - 1 - rows / 64;
      may_grow = is_too_small && stored_per_byte_ < old_ratio / 2;
      continue;
    }
    output().keep_row_group();
    has_rows_ = true;
    drop_waiting(rows);
    if (!has_room && !waiting_.empty() && waiting_[0].starts_key != 0) end_file();
    return true;
  }
  return false;
}

std::size_t DataSetWriter::waiting_within(double bytes) const {
  return std::find_if(waiting_.begin(), waiting_.end(),
                      [&](const Waiting& row) { return (bytes -= row.bytes) < 0; }) -
         waiting_.begin();
}

std::vector<arrow::ArrayVector> DataSetWriter::first_waiting(std::size_t rows) const {
  std::vector<arrow::ArrayVector> batches;
  for (auto left = static_cast<std::int64_t>(rows); left > 0; left -= batches.back()[0]->length()) {
    const arrow::ArrayVector& cells = waiting_batches_[batches.size()];
    batches.push_back(slice(cells, 0, std::min(left, cells[0]->length())));
  }
  return batches;
}

void DataSetWriter::drop_waiting(std::size_t rows) {
  for (auto left = static_cast<std::int64_t>(rows); left > 0;) {
    arrow::ArrayVector& cells = waiting_batches_.front();
    const std::int64_t length = cells[0]->length();
    left < length ? void(cells = slice(cells, left, length)) : waiting_batches_.pop_front();
    left -= length;
  }
  for (; rows > 0; --rows, waiting_.pop_front()) waiting_bytes_ -= waiting_.front().bytes;
}

Output& DataSetWriter::output() {
  return output_ ? *output_
                 : output_.emplace(files_.next(partition_).file(), *file_schema_, layout_, team_,
                                   pool_);
}

void DataSetWriter::end_partition() {
  while (write_waiting(true)) {
  }
  if (output_) end_file();
}

void DataSetWriter::end_file() {
  const std::uint64_t size = output().finish();
  output_.reset();
  files_.end(size);
  written_bytes_ += size;
  ++ended_files_;
  has_rows_ = false;
}

std::uint64_t DataSetWriter::finish() {
  end_partition();
  while (ended_files_ < sharding_.count.value_or(partition_columns_.empty() ? 1 : 0)) end_file();
  return written_bytes_;
}

}  // namespace spillway::parquet_files
