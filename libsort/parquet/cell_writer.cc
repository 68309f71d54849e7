#include "libsort/parquet/cell_writer.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libsort/formats/arrow/buffer.h"
#include "libsort/parquet/cells.h"

namespace spillway::parquet_files {
namespace {

// Arrow's writer would hash every value and set its bits. But most filters are for columns with a
// dictionary, whose values repeat, so this skips those that it has seen lately.
class FilterFeed {
 public:
  explicit FilterFeed(parquet::BloomFilter& filter) : filter_(filter) {}

  // The format hashes a value's plain encoding, without the size of a binary.
  template <typename Value>
  void add(std::span<const Value> values, ValueBytes<Value> bytes) {
    for (const Value& value : values) {
      const std::string_view plain = bytes.bytes_of(value);
      const std::uint64_t hash = XXH64(plain.data(), plain.size(), 0);
      if (std::exchange(seen_[hash % kSeenHashes], hash) != hash || hash == 0)
        filter_.InsertHash(hash);
    }
  }

 private:
  static constexpr std::size_t kSeenHashes = 16384;

  parquet::BloomFilter& filter_;
  std::vector<std::uint64_t> seen_ = std::vector<std::uint64_t>(kSeenHashes);
};

// Arrow's writer ends a page only between two calls, so a call has few bytes, and whole rows.
template <typename Physical>
class CellWriter {
 public:
  CellWriter(parquet::ColumnWriter& column, parquet::BloomFilter* filter)
      : column_(static_cast<parquet::TypedColumnWriter<Physical>&>(column)) {
    if (filter != nullptr) filter_.emplace(*filter);
  }

  void write(const arrow::ArrayData& array) {
    const bool is_nested = !is_flat(*column_.descr());
    const bool is_binary = Bytes::kIsVariable || is_nested;
    const auto* const offsets = array.GetValues<std::int32_t>(1, 0);
    const char* const data = array.GetValues<char>(is_binary ? 2 : 1, 0);
    const auto* const validity = array.MayHaveNulls() ? array.buffers[0]->data() : nullptr;
    if (!is_nested && validity == nullptr)
      return write_values(data, offsets, array.offset, array.offset + array.length);
    for (std::int64_t row = array.offset; row < array.offset + array.length; ++row) {
      const std::string_view cell =
          is_binary ? std::string_view(data + offsets[row], data + offsets[row + 1])
                    : std::string_view(data + row * bytes_.width(), bytes_.width());
      if (is_nested) {
        add_nested(cell);
      } else if (validity != nullptr && !arrow::bit_util::GetBit(validity, row)) {
        definitions_.push_back(0);
      } else {
        definitions_.push_back(defined_);
        values_.push(Bytes::value_of(cell));
      }
      if ((call_bytes_ += cell.size() + sizeof(Value)) >= kCallBytes) flush();
    }
    flush();
  }

 private:
  using Value = typename Physical::c_type;
  using Bytes = ValueBytes<Value>;

  static constexpr std::size_t kCallBytes = 32 * kKiB;

  // For flat cells without a null. Numbers are written from where they lie.
  void write_values(const char* data, const std::int32_t* offsets, std::int64_t row,
                    std::int64_t end_row) {
    const Bytes bytes = bytes_;
    const auto most = static_cast<std::int64_t>(
        kCallBytes / (sizeof(Value) + std::max(bytes.type_length, 0)) + 1);
    for (std::int64_t end = 0; row < end_row; row = end) {
      end = std::min(row + most, end_row);
      if (Bytes::kIsVariable)
        end = std::lower_bound(offsets + row + 1, offsets + end,
                               offsets[row] + std::int64_t{kCallBytes}) -
              offsets;
      if constexpr (Bytes::kIsPointer) {
        char* out = values_.extend((end - row) * sizeof(Value));
        for (std::int64_t i = row; i < end; ++i, out += sizeof(Value)) {
          store(out,
                Bytes::value_of(Bytes::kIsVariable
                                    ? std::string_view(data + offsets[i], data + offsets[i + 1])
                                    : std::string_view(data + i * bytes.width(), bytes.width())));
        }
      }
      const char* const values = Bytes::kIsPointer ? values_.data() : data + row * sizeof(Value);
      definitions_.assign(end - row, defined_);
      call({reinterpret_cast<const Value*>(values), definitions_.size()});
    }
  }

  void add_nested(std::string_view cell) {
    const char* in = cell.data();
    const auto take = [&](std::size_t size) { return std::exchange(in, in + size); };
    while (in != cell.data() + cell.size()) {
      definitions_.push_back(load<std::int16_t>(take(sizeof(std::int16_t))));
      repetitions_.push_back(load<std::int16_t>(take(sizeof(std::int16_t))));
      if (definitions_.back() != defined_) continue;
      const std::size_t size =
          Bytes::kIsVariable ? load<std::uint32_t>(take(sizeof(std::uint32_t))) : bytes_.width();
      values_.push(Bytes::value_of({take(size), size}));
    }
  }

  void flush() {
    if (!definitions_.empty())
      call({reinterpret_cast<const Value*>(values_.data()), values_.size() / sizeof(Value)});
  }

  void call(std::span<const Value> values) {
    column_.WriteBatch(std::ssize(definitions_), definitions_.data(), repetitions_.data(),
                       values.data());
    if (filter_) filter_->add(values, bytes_);
    definitions_.clear();
    repetitions_.clear();
    values_.clear();
    call_bytes_ = 0;
  }

  parquet::TypedColumnWriter<Physical>& column_;
  const Bytes bytes_{column_.descr()->type_length()};
  const std::int16_t defined_ = column_.descr()->max_definition_level();
  std::optional<FilterFeed> filter_;
  std::vector<std::int16_t> definitions_;
  std::vector<std::int16_t> repetitions_;
  columnar::Buffer values_;  // A vector of booleans would pack them.
  std::size_t call_bytes_ = 0;
};

}  // namespace

void write_cells(const arrow::ArrayDataVector& arrays, parquet::ColumnWriter& column,
                 parquet::BloomFilter* filter) {
  with_physical_type(*column.descr(), [&](auto physical) {
    CellWriter<decltype(physical)> writer(column, filter);
    for (const auto& array : arrays) writer.write(*array);
  });
}

}  // namespace spillway::parquet_files
