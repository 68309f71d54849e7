#include "libsort/parquet/cell_writer.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/util.h>
#include <parquet/properties.h>

#include "libsort/formats/arrow/buffer.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cells.h"

namespace spillway::parquet_files {
namespace {

// Arrow's writer ends a page only between two calls, so a call has few bytes, and whole rows.
template <typename Physical>
class CellWriter {
 public:
  explicit CellWriter(parquet::ColumnWriter& column)
      : column_(static_cast<parquet::TypedColumnWriter<Physical>&>(column)) {}

  void write(const arrow::ArrayData& array) {
    const bool is_nested = !is_flat(*column_.descr());
    const bool is_binary = Bytes::kIsVariable || is_nested;
    const auto* const offsets = array.GetValues<std::int32_t>(1, 0);
    const char* const data = array.GetValues<char>(is_binary ? 2 : 1, 0);
    const auto* const validity = array.MayHaveNulls() ? array.buffers[0]->data() : nullptr;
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
    if (definitions_.empty()) return;
    column_.WriteBatch(std::ssize(definitions_), definitions_.data(), repetitions_.data(),
                       reinterpret_cast<const Value*>(values_.data()));
    definitions_.clear();
    repetitions_.clear();
    values_.clear();
    call_bytes_ = 0;
  }

  parquet::TypedColumnWriter<Physical>& column_;
  const Bytes bytes_{column_.descr()->type_length()};
  const std::int16_t defined_ = column_.descr()->max_definition_level();
  std::vector<std::int16_t> definitions_;
  std::vector<std::int16_t> repetitions_;
  columnar::Buffer values_;  // A vector of booleans would pack them.
  std::size_t call_bytes_ = 0;
};

}  // namespace

void write_cells(const arrow::ArrayDataVector& arrays, parquet::ColumnWriter& column) {
  with_physical_type(*column.descr(), [&](auto physical) {
    CellWriter<decltype(physical)> writer(column);
    for (const auto& array : arrays) writer.write(*array);
  });
}

// Arrow takes a whole dictionary only from an array that is encoded with it, which may be empty.
void write_dictionary(const std::shared_ptr<arrow::Array>& values, parquet::ColumnWriter& column) {
  const arrow::DictionaryArray no_rows(arrow::dictionary(arrow::int32(), values->type()),
                                       checked(arrow::MakeEmptyArray(arrow::int32())), values);
  const auto properties = parquet::default_arrow_writer_properties();
  parquet::ArrowWriteContext context(column.properties()->memory_pool(), properties.get());
  const std::int16_t no_level = 0;
  check(column.WriteArrow(&no_level, &no_level, 0, no_rows, &context, true));
}

}  // namespace spillway::parquet_files
