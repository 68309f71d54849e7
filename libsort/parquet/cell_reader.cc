#include "libsort/parquet/cell_reader.h"

#include <arrow/array/util.h>
#include <parquet/column_reader.h>

#include "libsort/formats/arrow/buffer.h"
#include "libsort/parquet/cells.h"
#include "libsort/parquet/large_pages.h"

namespace spillway::parquet_files {
namespace {

// Decoded values point into their page, except that DELTA_BYTE_ARRAY has to make each one whole.
std::int64_t entries_per_step(const parquet::ColumnChunkMetaData& chunk, std::size_t array_bytes) {
  constexpr std::int64_t kLeast = 4;
  if (std::ranges::count(chunk.encodings(), parquet::Encoding::DELTA_BYTE_ARRAY) > 0) return kLeast;
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(array_bytes / 64), kLeast, 1024);
}

std::shared_ptr<arrow::Buffer> hand_over(columnar::Buffer& buffer) {
  struct Owner final : arrow::Buffer {
    explicit Owner(columnar::Buffer its_bytes)
        : arrow::Buffer(std::string_view(its_bytes.data(), its_bytes.size())),
          bytes(std::move(its_bytes)) {}
    columnar::Buffer bytes;
  };
  return std::make_shared<Owner>(buffer.take());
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

  std::size_t measure_longest() override {
    std::size_t longest = 0;
    for (std::size_t cell = 0; has_entry(); ++entry_) {
      cell = (repetitions_[entry_] == 0 ? 0 : cell) + 2 * sizeof(std::int16_t);
      if (definitions_[entry_] == defined_) cell += bytes_.bytes_of(values_[value_++]).size();
      longest = std::max(longest, cell);
    }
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

  [[noreturn]] void fail(const std::string& problem) const {
    throw parquet::ParquetException("column '" + leaf_.path()->ToDotString() + "' " + problem);
  }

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

}  // namespace

std::unique_ptr<CellReader> CellReader::make(const Input& input, parquet::RowGroupReader& group,
                                             int leaf, std::size_t array_bytes) {
  return with_physical_type(
      *group.metadata()->schema()->Column(leaf), [&](auto physical) -> std::unique_ptr<CellReader> {
        return std::make_unique<TypedCellReader<decltype(physical)>>(
            input, group, leaf, *group.metadata()->ColumnChunk(leaf), array_bytes);
      });
}

}  // namespace spillway::parquet_files
