#include "libsort/parquet/keys.h"

#include <arrow/array/builder_binary.h>
#include <arrow/extension_type.h>

#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/cells.h"

namespace spillway::parquet_files {
namespace {

// For a big-endian integer of any length. Its key is the count of its significant bytes, which
// grows away from zero, and then those bytes. Few counts need more than one byte.
void encode_signed(std::string_view number, std::string& key) {
  constexpr std::size_t kLongCount = 0x7d;
  const char sign = !number.empty() && (number[0] & 0x80) != 0 ? '\xff' : '\0';
  number.remove_prefix(std::min(number.find_first_not_of(sign), number.size()));
  key.assign(1, static_cast<char>((0x80 + std::min(number.size(), kLongCount)) ^ sign));
  for (int shift = 24; shift >= 0 && number.size() >= kLongCount; shift -= 8)
    key += static_cast<char>(number.size() >> shift ^ sign);
  key += number;
}

void encode_integer(__int128_t number, std::string& key) {
  auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
  std::ranges::reverse(bytes);
  encode_signed({bytes.data(), bytes.size()}, key);
}

// Nanoseconds of the day, and then the Julian day.
void encode_int96(std::string_view cell, std::string& key) {
  const __int128_t day = load<std::int32_t>(cell.data() + 8);
  encode_integer(day * parquet::kNanosecondsPerDay + load<std::int64_t>(cell.data()), key);
}

// Months, days and milliseconds. A month counts as 30 days, as in DuckDB and PostgreSQL.
void encode_interval(std::string_view cell, std::string& key) {
  const auto part = [&](std::size_t number) -> __int128_t {
    return load<std::uint32_t>(cell.data() + number * sizeof(std::uint32_t));
  };
  encode_integer((part(0) * 30 + part(1)) * parquet::kMillisecondsPerDay + part(2), key);
}

template <typename Cells, typename Encode>
std::shared_ptr<arrow::Array> encode_cells(const arrow::Array& cells, const Encode& encode) {
  arrow::BinaryBuilder keys(arrow::system_memory_pool());
  std::string key;
  for (const std::optional<std::string_view> cell : static_cast<const Cells&>(cells)) {
    if (cell) encode(*cell, key);
    check(cell ? keys.Append(key) : keys.AppendNull());
  }
  return checked(keys.Finish());
}

void check_has_order(const arrow::Field& field, const parquet::schema::Node& node) {
  const bool is_opaque =
      field.type()->id() == arrow::Type::EXTENSION &&
      static_cast<const arrow::ExtensionType&>(*field.type()).extension_name() == "arrow.opaque";
  if (node.is_primitive() && !node.is_repeated() && !is_opaque) return;
  throw Error(ErrorCode::invalid_argument,
              "column " + in_quotes(field.name()) + " cannot be a key: its type, " +
                  (is_opaque ? "arrow.opaque" : field.type()->name()) +
                  ", has no order; sort by a column of numbers, times or strings that is made from "
                  "it");
}

}  // namespace

Keys::Encode Keys::find_encoding(const parquet::ColumnDescriptor& leaf, const LeafStyle& style) {
  const Categories* const categories = style.categories.get();
  if (style.dictionary) return nullptr;
  if (categories != nullptr && categories->is_ordered()) {
    return [categories](std::string_view cell, std::string& key) {
      encode_integer(categories->rank(cell), key);
    };
  }
  if (leaf.physical_type() == parquet::Type::INT96) return encode_int96;
  if (leaf.logical_type()->is_interval()) return encode_interval;
  if (leaf.logical_type()->is_decimal() && !arrow::is_integer(cell_type(leaf)->id()))
    return encode_signed;
  return nullptr;
}

Keys::Keys(const FileSchema& schema, std::span<const ArrowKey> keys) {
  const parquet::SchemaDescriptor& leaves = schema.leaves();
  arrow::FieldVector columns(leaves.num_columns());
  for (int leaf = 0; leaf < leaves.num_columns(); ++leaf)
    columns[leaf] = arrow::field(leaves.Column(leaf)->name(), schema.cell_type_of(leaf));
  for (const ArrowKey& key : keys) {
    const auto place = static_cast<int>(std::get<std::size_t>(key.column));
    const parquet::schema::Node& node = *leaves.group_node()->field(place);
    check_has_order(*schema.columns()[place].field, node);
    const int leaf = leaves.ColumnIndex(node);
    const Encode encode = find_encoding(*leaves.Column(leaf), schema.style(leaf));
    keys_.push_back({{leaf, schema.style(leaf).dictionary.get()}, encode});
    sorter_keys_.push_back({encode ? columns.size() : static_cast<std::size_t>(leaf), key.order});
    if (encode) columns.push_back(arrow::field(node.name(), arrow::binary()));
  }
  schema_ = arrow::schema(std::move(columns));
}

std::shared_ptr<arrow::Array> Keys::Key::encoded(const arrow::Array& own) const {
  return own.type_id() == arrow::Type::BINARY
             ? encode_cells<arrow::BinaryArray>(own, encode)
             : encode_cells<arrow::FixedSizeBinaryArray>(own, encode);
}

std::shared_ptr<arrow::RecordBatch> Keys::make_batch(arrow::ArrayVector cells) const {
  for (const Key& key : keys_) {
    if (key.encode) cells.push_back(key.encoded(*cells[key.cells.leaf]));
  }
  const std::int64_t rows = cells[0]->length();
  return arrow::RecordBatch::Make(schema_, rows, std::move(cells));
}

std::vector<LeafCells> Keys::leaves() const {
  std::vector<LeafCells> leaves(keys_.size());
  std::ranges::transform(keys_, leaves.begin(), &Key::cells);
  return leaves;
}

std::shared_ptr<arrow::Schema> Keys::key_schema() const {
  arrow::FieldVector fields;
  for (const ArrowKey& key : sorter_keys_)
    fields.push_back(schema_->fields()[std::get<std::size_t>(key.column)]);
  return arrow::schema(std::move(fields));
}

std::shared_ptr<arrow::RecordBatch> Keys::make_key_batch(arrow::ArrayVector cells) const {
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    if (keys_[i].encode) cells[i] = keys_[i].encoded(*cells[i]);
  }
  const std::int64_t rows = cells[0]->length();
  return arrow::RecordBatch::Make(key_schema(), rows, std::move(cells));
}

}  // namespace spillway::parquet_files
