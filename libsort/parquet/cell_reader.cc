#include "libsort/parquet/cell_reader.h"

#include <arrow/array/util.h>
#include <parquet/column_reader.h>

#include "libsort/formats/arrow/buffer.h"
#include "libsort/parquet/cell_arrays.h"
#include "libsort/parquet/large_pages.h"

namespace spillway::parquet_files {
namespace {

// Decoded values point into their page, except that DELTA_BYTE_ARRAY has to make each one whole.
std::int64_t entries_per_step(const parquet::ColumnChunkMetaData& chunk, std::size_t array_bytes) {
  constexpr std::int64_t kLeast = 4;
  if (std::ranges::count(chunk.encodings(), parquet::Encoding::DELTA_BYTE_ARRAY) > 0) return kLeast;
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(array_bytes / 64), kLeast, 1024);
}

[[noreturn]] void fail_on_column(const parquet::ColumnDescriptor& leaf,
                                 const std::string& problem) {
  throw parquet::ParquetException("column '" + leaf.path()->ToDotString() + "' " + problem);
}

template <typename Physical>
class TypedCellReader final : public CellReader {
 public:
  TypedCellReader(const Input& input, parquet::RowGroupReader& group, int leaf,
                  const parquet::ColumnChunkMetaData& chunk, std::size_t array_bytes)
      : leaf_(*group.metadata()->schema()->Column(leaf)),
        type_(cell_type(leaf_)),
        array_bytes_(array_bytes),
        step_(entries_per_step(chunk, array_bytes)),
        rows_left_(group.metadata()->num_rows()) {
    using Column = parquet::TypedColumnReader<Physical>;
    if (!LargePages::is_needed(input, chunk)) {
      column_ = std::static_pointer_cast<Column>(group.Column(leaf));
      return;
    }
    auto pages = std::make_unique<LargePages>(input, chunk);
    large_pages_ = pages.get();
    step_ = std::min(step_, LargePages::kMostValues);
    column_ = std::static_pointer_cast<Column>(
        parquet::ColumnReader::Make(&leaf_, std::move(pages), arrow::system_memory_pool()));
  }

  std::size_t scan() {
    std::size_t longest = 0;
    for (std::size_t cell = 0; has_entry(); ++entry_) {
      const bool begins_row = repetitions_[entry_] == 0;
      if (longest == 0 && !begins_row) fail("begins in the middle of a row");
      rows_left_ -= begins_row ? 1 : 0;
      cell = (begins_row ? 0 : cell) + 2 * sizeof(std::int16_t);
      if (definitions_[entry_] == defined_) cell += bytes_.bytes_of(values_[value_++]).size();
      longest = std::max(longest, cell);
    }
    if (rows_left_ != 0)
      fail(rows_left_ > 0 ? "has fewer rows than its row group"
                          : "has more rows than its row group");
    return longest;
  }

  std::shared_ptr<arrow::Array> read(std::int64_t most_rows) override {
    validity_.clear();
    if (is_binary_) offsets_.push(std::int32_t{0});
    rows_ = nulls_ = 0;
    while (rows_ < most_rows && data_.size() + offsets_.size() <= array_bytes_) {
      if (!has_entry()) fail("has fewer rows than its row group");
      is_flat(leaf_) ? add_flat_cells(most_rows) : add_nested_cell();
    }
    if ((rows_left_ -= rows_) == 0) {
      if (has_entry()) fail("has more rows than its row group");
      column_.reset();
    }
    arrow::BufferVector buffers = {nulls_ > 0 ? hand_over(validity_) : nullptr, hand_over(data_)};
    if (is_binary_) buffers.insert(buffers.begin() + 1, hand_over(offsets_));
    return arrow::MakeArray(arrow::ArrayData::Make(type_, rows_, std::move(buffers), nulls_));
  }

 private:
  using Value = typename Physical::c_type;
  using Bytes = ValueBytes<Value>;

  [[noreturn]] void fail(const std::string& problem) const { fail_on_column(leaf_, problem); }

  bool has_entry() {
    if (entry_ < entries_) return true;
    std::int64_t values = 0;
    entry_ = value_ = 0;
    entries_ =
        column_->ReadBatch(step_, definitions_.data(), repetitions_.data(), values_.get(), &values);
    if (std::count(definitions_.begin(), definitions_.begin() + entries_, defined_) != values)
      fail("has a page that lacks values");
    has_only_values_ = values == entries_;
    if constexpr (Bytes::kIsVariable) {
      if (large_pages_ != nullptr) large_pages_->resolve({values_.get(), values_.get() + values});
    }
    return entries_ > 0;
  }

  void append(std::string_view bytes) { copy_exactly(data_.extend(bytes.size()), bytes); }

  void end_binary_cell() {
    if (data_.size() > INT32_MAX) fail("has a row of more than 2 GiB");
    offsets_.push(static_cast<std::int32_t>(data_.size()));
  }

  void add_flat_cells(std::int64_t most_rows) {
    const std::int64_t end = std::min(entries_, entry_ + most_rows - rows_);
    const std::size_t marks = (rows_ + end - entry_ + 7) / 8 - validity_.size();
    std::fill_n(validity_.extend(marks), marks, '\xff');
    if (has_only_values_)
      return add_values({&values_[value_], static_cast<std::size_t>(end - entry_)});
    for (; entry_ < end && data_.size() <= array_bytes_; ++entry_, ++rows_) {
      if (definitions_[entry_] != defined_) {
        validity_.data()[rows_ / 8] ^= static_cast<char>(1 << rows_ % 8);
        ++nulls_;
        if (!Bytes::kIsVariable) std::fill_n(data_.extend(bytes_.width()), bytes_.width(), '\0');
      } else if constexpr (Bytes::kIsPointer) {
        append(bytes_.bytes_of(values_[value_++]));
      } else {
        data_.push(values_[value_++]);
      }
      if (Bytes::kIsVariable) end_binary_cell();
    }
  }

  // The same where there is no null.
  void add_values(std::span<const Value> values) {
    std::size_t count = 0;
    if constexpr (Bytes::kIsPointer) {
      std::size_t size = 0;
      for (const std::size_t room = array_bytes_ - data_.size();
           count < values.size() && size <= room;)
        size += bytes_.bytes_of(values[count++]).size();
      char* out = data_.extend(size);
      if (data_.size() > INT32_MAX) fail("has a row of more than 2 GiB");
      const char* const start = data_.data();
      char* const offsets =
          Bytes::kIsVariable ? offsets_.extend(count * sizeof(std::int32_t)) : nullptr;
      const Bytes bytes = bytes_;
      for (std::size_t i = 0; i < count; ++i) {
        out = copy_exactly(out, bytes.bytes_of(values[i]));
        if (Bytes::kIsVariable)
          store(offsets + i * sizeof(std::int32_t), static_cast<std::int32_t>(out - start));
      }
    } else {
      count = values.size();
      std::memcpy(data_.extend(values.size_bytes()), values.data(), values.size_bytes());
    }
    for (std::int64_t* const counter : {&entry_, &value_, &rows_})
      *counter += static_cast<std::int64_t>(count);
  }

  void add_nested_cell() {
    if (repetitions_[entry_] != 0) fail("begins in the middle of a row");
    do {
      data_.push(definitions_[entry_]);
      data_.push(repetitions_[entry_]);
      if (definitions_[entry_++] != defined_) continue;
      const std::string_view value = bytes_.bytes_of(values_[value_++]);
      if (Bytes::kIsVariable) data_.push(static_cast<std::uint32_t>(value.size()));
      append(value);
    } while (has_entry() && repetitions_[entry_] != 0);
    end_binary_cell();
    ++rows_;
  }

  const parquet::ColumnDescriptor& leaf_;
  const std::shared_ptr<arrow::DataType> type_;
  const bool is_binary_ = type_->id() == arrow::Type::BINARY;
  const Bytes bytes_{leaf_.type_length()};
  const std::int16_t defined_ = leaf_.max_definition_level();
  const std::size_t array_bytes_;
  std::int64_t step_;
  std::shared_ptr<parquet::TypedColumnReader<Physical>> column_;
  LargePages* large_pages_ = nullptr;  // The column owns them.
  std::int64_t rows_left_;

  // The entries of one step. Levels that the leaf does not have stay 0.
  std::vector<std::int16_t> definitions_ = std::vector<std::int16_t>(step_);
  std::vector<std::int16_t> repetitions_ = std::vector<std::int16_t>(step_);
  const std::unique_ptr<Value[]> values_ = std::make_unique<Value[]>(step_);
  std::int64_t entries_ = 0;
  std::int64_t entry_ = 0;
  std::int64_t value_ = 0;
  bool has_only_values_ = false;

  // The array.
  columnar::Buffer validity_;
  columnar::Buffer offsets_;
  columnar::Buffer data_;
  std::int64_t rows_ = 0;
  std::int64_t nulls_ = 0;
};

// Turns the indices of a chunk into ranks.
class RankReader final : public CellReader {
 public:
  RankReader(parquet::RowGroupReader& group, const LeafCells& cells, std::size_t array_bytes)
      : leaf_(*group.metadata()->schema()->Column(cells.leaf)),
        dictionary_(*cells.dictionary),
        column_(std::static_pointer_cast<parquet::ByteArrayReader>(group.Column(cells.leaf))),
        array_rows_(static_cast<std::int64_t>(array_bytes / sizeof(Rank))),
        rows_left_(group.metadata()->num_rows()) {}

  std::shared_ptr<arrow::Array> read(std::int64_t most_rows) override {
    const std::int64_t rows = std::min(most_rows, array_rows_);
    validity_.clear();
    std::fill_n(validity_.extend((rows + 7) / 8), (rows + 7) / 8, '\xff');
    data_.extend(rows * sizeof(Rank));
    nulls_ = 0;
    for (std::int64_t row = 0; row < rows;) row += add_cells(row, rows);
    if ((rows_left_ -= rows) == 0) {
      if (column_->HasNext()) fail_on_column(leaf_, "has more rows than its row group");
      column_.reset();
    }
    arrow::BufferVector buffers = {nulls_ > 0 ? hand_over(validity_) : nullptr, hand_over(data_)};
    return arrow::MakeArray(
        arrow::ArrayData::Make(Dictionary::cell_type(), rows, std::move(buffers), nulls_));
  }

 private:
  using Rank = Dictionary::Rank;

  // Returns how many it has added.
  std::int64_t add_cells(std::int64_t first_row, std::int64_t end_row) {
    const parquet::ByteArray* values = nullptr;
    std::int32_t value_count = 0;
    std::int64_t index_count = 0;
    const std::int64_t count = column_->ReadBatchWithDictionary(
        std::min(end_row - first_row, std::ssize(indices_)), definitions_.data(), nullptr,
        indices_.data(), &index_count, &values, &value_count);
    if (count == 0) fail_on_column(leaf_, "has fewer rows than its row group");
    const std::int16_t defined = leaf_.max_definition_level();
    if (std::count(definitions_.begin(), definitions_.begin() + count, defined) != index_count)
      fail_on_column(leaf_, "has a page that lacks values");
    if (ranks_.empty()) rank_values({values, values + value_count});

    Rank* const cells = reinterpret_cast<Rank*>(data_.data()) + first_row;
    const std::int32_t* next = indices_.data();
    for (std::int64_t i = 0; i < count; ++i) {
      if (definitions_[i] != defined) {
        validity_.data()[(first_row + i) / 8] ^= static_cast<char>(1 << (first_row + i) % 8);
        cells[i] = 0;
      } else if (const auto index = static_cast<std::size_t>(*next++); index < ranks_.size()) {
        cells[i] = ranks_[index];
      } else {
        fail_on_column(leaf_, "has an index beyond its dictionary");
      }
    }
    nulls_ += count - index_count;
    return count;
  }

  void rank_values(std::span<const parquet::ByteArray> values) {
    for (const parquet::ByteArray& value : values) {
      const std::optional<Rank> rank = dictionary_.find(std::string_view(value));
      if (!rank) fail_on_column(leaf_, "has changed during the sort");
      ranks_.push_back(*rank);
    }
  }

  const parquet::ColumnDescriptor& leaf_;
  const Dictionary& dictionary_;
  std::shared_ptr<parquet::ByteArrayReader> column_;
  const std::int64_t array_rows_;
  std::int64_t rows_left_;
  std::vector<Rank> ranks_;  // By index.

  // Of one step. Levels that the leaf does not have stay 0.
  std::array<std::int16_t, 512> definitions_{};
  std::array<std::int32_t, 512> indices_{};

  // The array.
  columnar::Buffer validity_;
  columnar::Buffer data_;
  std::int64_t nulls_ = 0;
};

}  // namespace

std::unique_ptr<CellReader> CellReader::make(const Input& input, parquet::RowGroupReader& group,
                                             const LeafCells& cells, std::size_t array_bytes) {
  if (cells.dictionary != nullptr) return std::make_unique<RankReader>(group, cells, array_bytes);
  const int leaf = cells.leaf;
  return with_physical_type(
      *group.metadata()->schema()->Column(leaf), [&](auto physical) -> std::unique_ptr<CellReader> {
        return std::make_unique<TypedCellReader<decltype(physical)>>(
            input, group, leaf, *group.metadata()->ColumnChunk(leaf), array_bytes);
      });
}

std::size_t scan_cells(const Input& input, parquet::RowGroupReader& group, int leaf) {
  return with_physical_type(*group.metadata()->schema()->Column(leaf), [&](auto physical) {
    return TypedCellReader<decltype(physical)>(input, group, leaf,
                                               *group.metadata()->ColumnChunk(leaf), kMiB)
        .scan();
  });
}

}  // namespace spillway::parquet_files
