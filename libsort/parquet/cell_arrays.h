// Reads and builds arrays of cells an entry at a time, whether their leaf is flat or nested.
#pragma once

#include <arrow/array.h>
#include <arrow/util/bit_util.h>

#include "libsort/formats/arrow/buffer.h"
#include "libsort/parquet/cells.h"

namespace spillway::parquet_files {

struct Entry {
  std::int16_t definition = 0;
  std::int16_t repetition = 0;
  std::string_view value;  // If it is wholly defined.
};

// The cells of an array as bytes. Borrows it.
class CellArray {
 public:
  explicit CellArray(const arrow::Array& array)
      : validity_(array.null_bitmap_data()),
        width_(std::max(array.type()->byte_width(), 0)),
        offsets_(array.type_id() == arrow::Type::BINARY ? array.data()->GetValues<std::int32_t>(1)
                                                        : nullptr),
        data_(array.data()->GetValues<char>(offsets_ != nullptr ? 2 : 1,
                                            offsets_ != nullptr ? 0 : array.offset() * width_)),
        offset_(array.offset()) {}

  [[nodiscard]] bool is_null(std::int64_t row) const {
    return validity_ != nullptr && !arrow::bit_util::GetBit(validity_, offset_ + row);
  }
  [[nodiscard]] std::string_view operator[](std::int64_t row) const {
    if (offsets_ == nullptr) return {data_ + row * width_, static_cast<std::size_t>(width_)};
    return {data_ + offsets_[row], data_ + offsets_[row + 1]};
  }
  // The memory of the cells before `row`.
  [[nodiscard]] std::size_t bytes_before(std::int64_t row) const {
    return offsets_ == nullptr ? row * width_
                               : offsets_[row] - offsets_[0] + row * sizeof(std::int32_t);
  }

 private:
  const std::uint8_t* validity_;
  std::int64_t width_;
  const std::int32_t* offsets_;
  const char* data_;
  std::int64_t offset_;
};

inline std::size_t cell_bytes(const arrow::ArrayVector& cells) {
  std::size_t bytes = 0;
  for (const auto& array : cells) bytes += CellArray(*array).bytes_before(array->length());
  return bytes;
}

inline arrow::ArrayVector slice(arrow::ArrayVector cells, std::int64_t begin, std::int64_t end) {
  for (auto& array : cells) {
    if (end - begin < array->length()) array = array->Slice(begin, end - begin);
  }
  return cells;
}

// The entries of one cell at a time. Borrows the array.
class EntryReader {
 public:
  EntryReader(const arrow::Array& array, const parquet::ColumnDescriptor& leaf)
      : cells_(array),
        is_flat_(is_flat(leaf)),
        defined_(leaf.max_definition_level()),
        width_(value_width(leaf)) {}

  void start(std::int64_t row) {
    if (is_flat_) {
      entry_ = {cells_.is_null(row) ? std::int16_t{0} : defined_, 0, cells_[row]};
      has_entry_ = true;
    } else {
      rest_ = cells_[row];
      advance();
    }
  }
  [[nodiscard]] bool has_entry() const { return has_entry_; }
  [[nodiscard]] const Entry& entry() const { return entry_; }
  [[nodiscard]] bool has_value() const { return entry_.definition == defined_; }

  // After the last entry it keeps that one.
  void advance() {
    has_entry_ = !rest_.empty();
    if (!has_entry_) return;
    const auto take = [this](std::size_t size) {
      return std::exchange(rest_, rest_.substr(size)).substr(0, size);
    };
    entry_.definition = load<std::int16_t>(take(sizeof(std::int16_t)).data());
    entry_.repetition = load<std::int16_t>(take(sizeof(std::int16_t)).data());
    if (has_value()) entry_.value = width_ ? take(*width_) : take_plain_binary(rest_);
  }

 private:
  static std::optional<std::size_t> value_width(const parquet::ColumnDescriptor& leaf) {
    if (leaf.physical_type() == parquet::Type::BYTE_ARRAY) return std::nullopt;
    return leaf.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY
               ? leaf.type_length()
               : parquet::GetTypeByteSize(leaf.physical_type());
  }

  CellArray cells_;
  bool is_flat_;
  std::int16_t defined_;
  std::optional<std::size_t> width_;  // Of a value.
  std::string_view rest_;
  Entry entry_;
  bool has_entry_ = false;
};

// Gives the bytes to Arrow without a copy.
inline std::shared_ptr<arrow::Buffer> hand_over(columnar::Buffer& buffer) {
  struct Owner final : arrow::Buffer {
    explicit Owner(columnar::Buffer its_bytes)
        : arrow::Buffer(std::string_view(its_bytes.data(), its_bytes.size())),
          bytes(std::move(its_bytes)) {}
    columnar::Buffer bytes;
  };
  return std::make_shared<Owner>(buffer.take());
}

class CellBuilder {
 public:
  explicit CellBuilder(const parquet::ColumnDescriptor& leaf)
      : type_(cell_type(leaf)),
        width_(type_->byte_width()),
        is_flat_(is_flat(leaf)),
        has_sizes_(!is_flat_ && leaf.physical_type() == parquet::Type::BYTE_ARRAY),
        defined_(leaf.max_definition_level()) {
    offsets_.push(std::int32_t{0});
  }

  [[nodiscard]] std::int16_t defined() const { return defined_; }

  // A flat cell has exactly one.
  void add(const Entry& entry) {
    if (!is_flat_) data_.push(std::array{entry.definition, entry.repetition});
    if (entry.definition == defined_) {
      if (has_sizes_) data_.push(static_cast<std::uint32_t>(entry.value.size()));
      copy_exactly(data_.extend(entry.value.size()), entry.value);
    } else if (is_flat_) {
      nulls_.push_back(static_cast<std::int32_t>(rows_));
      if (width_ > 0) std::fill_n(data_.extend(width_), width_, '\0');
    }
  }
  void end_cell() {
    if (width_ < 0) offsets_.push(static_cast<std::int32_t>(data_.size()));
    ++rows_;
  }
  // A whole flat cell.
  template <typename Value>
  void add_value(const std::optional<Value>& value) {
    value ? data_.push(*value) : add({});
    ++rows_;
  }

  std::shared_ptr<arrow::Array> finish() {
    if (data_.size() > INT32_MAX) throw parquet::ParquetException("a row has more than 2 GiB");
    columnar::Buffer validity;
    std::fill_n(validity.extend((rows_ + 7) / 8), (rows_ + 7) / 8, '\xff');
    for (const std::int64_t row : nulls_)
      validity.data()[row / 8] ^= static_cast<char>(1 << row % 8);
    arrow::BufferVector buffers = {nulls_.empty() ? nullptr : hand_over(validity),
                                   hand_over(data_)};
    if (width_ < 0) buffers.insert(buffers.begin() + 1, hand_over(offsets_));
    auto array = arrow::ArrayData::Make(type_, std::exchange(rows_, 0), std::move(buffers),
                                        std::ssize(nulls_));
    if (width_ < 0) offsets_.push(std::int32_t{0});
    nulls_.clear();
    return arrow::MakeArray(array);
  }

 private:
  std::shared_ptr<arrow::DataType> type_;
  int width_;  // Negative for binaries.
  bool is_flat_;
  bool has_sizes_;
  std::int16_t defined_;
  columnar::Buffer offsets_;
  columnar::Buffer data_;
  std::vector<std::int32_t> nulls_;
  std::int64_t rows_ = 0;
};

}  // namespace spillway::parquet_files
