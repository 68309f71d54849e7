#include "libsort/parquet/row_parser.h"

#include <arrow/util/utf8.h>
#include <numeric>

#include "libsort/base/errors.h"
#include "libsort/parquet/table.h"
#include "libsort/query/operators/row_writer.h"
#include "libsort/query/sinks/text_conversion.h"
#include "libsort/records/cell_reader.h"

namespace spillway::parquet_files {
namespace {

using parquet::LogicalType;
using parquet::schema::NodePtr;
using parquet::schema::PrimitiveNode;

constexpr auto kOptional = parquet::Repetition::OPTIONAL;
constexpr std::int64_t kDaySeconds = 86400;

// Files of one data set agree more often if they have one of two precisions.
NodePtr node_for_numbers(const std::string& name, const Census& census) {
  const int digits = census.whole_digits + census.places;
  if (census.places == 0 && !census.passes_64_bits && digits <= Census::kMostDigits)
    return PrimitiveNode::Make(name, kOptional, parquet::Type::INT64);
  if (digits > Census::kMostDigits)
    return PrimitiveNode::Make(name, kOptional, parquet::Type::DOUBLE);
  return NumberType::decimal(digits <= 18 ? 18 : Census::kMostDigits, census.places)
      .node(name, kOptional);
}

NodePtr node_for(const std::string& name, const ColumnType& type, const Census* census) {
  using enum ColumnSpec::Type;
  if (census == nullptr) {
    if (type.form == ColumnType::Form::boolean)
      return PrimitiveNode::Make(name, kOptional, parquet::Type::BOOLEAN);
    return PrimitiveNode::Make(name, kOptional,
                               type.holds_json() ? LogicalType::JSON() : LogicalType::String(),
                               parquet::Type::BYTE_ARRAY);
  }
  if (type.type == number) return node_for_numbers(name, *census);
  if (type.type == floating) return PrimitiveNode::Make(name, kOptional, parquet::Type::DOUBLE);
  if (!census->has_time_of_day)
    return PrimitiveNode::Make(name, kOptional, LogicalType::Date(), parquet::Type::INT32);
  const auto unit =
      census->places > 6 ? LogicalType::TimeUnit::NANOS : LogicalType::TimeUnit::MICROS;
  return PrimitiveNode::Make(name, kOptional, LogicalType::Timestamp(census->has_zone, unit),
                             parquet::Type::INT64);
}

// Null unless the columns are those of one table, in their order, so that none has a null that it
// lacked.
const Table* whole_table_of(const spillway::Table& table) {
  const Table* const origin =
      table.types[0].stored.empty() ? nullptr : table.types[0].stored[0]->table;
  const auto is_it = [](const ColumnType& type, const Column& column) {
    return type.stored.size() == 1 && type.stored[0].get() == &column;
  };
  return origin != nullptr && std::ranges::equal(table.types, origin->schema().columns(), is_it)
             ? origin
             : nullptr;
}

std::optional<std::int64_t> ticks_of(const std::optional<Timestamp>& time, bool has_nanoseconds,
                                     const Cell& cell) {
  if (!time) return std::nullopt;
  if (time->infinity != 0) return time->infinity * INT64_MAX;
  const Int128 ticks = has_nanoseconds
                           ? Int128{time->seconds} * 1'000'000'000 + time->nanoseconds
                           : Int128{time->seconds} * 1'000'000 + time->nanoseconds / 1000;
  if (ticks == static_cast<std::int64_t>(ticks)) return static_cast<std::int64_t>(ticks);
  throw Error(ErrorCode::bad_input,
              in_quotes(cell.text) +
                  " is outside the years 1678 to 2261, which are all that a column with "
                  "nanoseconds can have; add --column with the type text");
}

}  // namespace

RowParser::RowParser(const ResultTable& result, const LocalePointer& locale)
    : table_(result.table.value()), schema_(make_columns(result, locale)), text_(schema_) {
  arrow::util::InitializeUTF8();
}

std::vector<Column> RowParser::make_columns(const ResultTable& result,
                                            const LocalePointer& locale) {
  const std::vector<std::string> names = distinct_names(table_);
  const Table* const whole = whole_table_of(table_);
  if (whole != nullptr) key_values_ = &whole->key_values();
  std::vector<Column> columns;
  for (std::size_t field = 0; field < names.size(); ++field) {
    const ColumnType& type = table_.types[field];
    if (type.is_hidden) continue;
    Source& source = sources_.emplace_back(Source{field});
    if (type.stored.empty()) {
      const Census* const census = result.censuses.at(field).get();
      if (census != nullptr)
        source.values.emplace(type, locale, "column " + in_quotes(names[field]));
      columns.push_back(Column::of(node_for(names[field], type, census)));
      continue;
    }
    Column& column = columns.emplace_back(*type.stored[0]);
    column.rename(names[field]);
    for (const auto& origin : std::span(type.stored).subspan(1)) {
      Column other = *origin;
      other.rename(names[field]);
      unite(column, other);
    }
    if (whole == nullptr) column.allow_nulls();
  }
  return columns;
}

std::optional<std::size_t> RowParser::column_of(std::size_t field) const {
  const auto found = std::ranges::find(sources_, field, &Source::field);
  return found == sources_.end() ? std::nullopt
                                 : std::optional<std::size_t>(found - sources_.begin());
}

void RowParser::add_values(const CellValues& values, int leaf, std::span<const Cell> cells,
                           CellBuilder& builder) const {
  const parquet::ColumnDescriptor& column = *schema_.leaves().Column(leaf);
  if (column.physical_type() == parquet::Type::DOUBLE) {
    for (const Cell& cell : cells) builder.add_value(values.read_float(cell));
  } else if (const auto* const stamp =
                 dynamic_cast<const parquet::TimestampLogicalType*>(column.logical_type().get())) {
    const bool has_nanoseconds = stamp->time_unit() == LogicalType::TimeUnit::NANOS;
    for (const Cell& cell : cells)
      builder.add_value(ticks_of(values.read_time(cell), has_nanoseconds, cell));
  } else if (const std::optional<NumberType> number = NumberType::of(*column.schema_node())) {
    std::array<Amount, kBatchRows> amounts;
    values.read_amounts(cells, amounts);
    NumberType::Room room;
    for (const Amount& amount : std::span(amounts).first(cells.size())) {
      const bool has_value = amount.places != Amount::kNoValue;
      const Int128 units = has_value && amount.places != number->scale
                               ? amount.units * power_of_ten(number->scale - amount.places)
                               : amount.units;
      if (number->is_big_endian) {
        builder.add(has_value ? Entry{builder.defined(), 0, number->store_units(units, room)}
                              : Entry());
        builder.end_cell();
      } else {
        builder.add_value(has_value ? std::optional(static_cast<std::int64_t>(units))
                                    : std::nullopt);
      }
    }
  } else {
    for (const Cell& cell : cells) {
      const std::optional<Timestamp> time = values.read_time(cell);
      builder.add_value(time ? std::optional(time->infinity != 0 ? time->infinity * INT32_MAX
                                                                 : static_cast<std::int32_t>(
                                                                       time->seconds / kDaySeconds))
                             : std::nullopt);
    }
  }
}

// Readers refuse a whole file for one string that is not UTF-8.
void RowParser::check_text(std::size_t column, const arrow::Array& cells) const {
  const auto& strings = static_cast<const arrow::BinaryArray&>(cells);
  const std::uint8_t* const bytes = strings.raw_data();
  if (std::reduce(bytes, bytes + strings.total_values_length(), std::uint8_t{0}, std::bit_or()) <
      0x80)
    return;
  for (const std::optional<std::string_view> text : strings) {
    if (!text || arrow::util::ValidateUTF8(*text)) continue;
    throw Error(ErrorCode::bad_input,
                "column " + in_quotes(schema_.columns()[column].name()) + ": " + in_quotes(*text) +
                    " is not UTF-8, as Parquet's strings must be; convert the input with iconv");
  }
}

arrow::ArrayVector RowParser::parse(std::string_view rows) const {
  std::vector<CellBuilder> builders;
  builders.reserve(schema_.leaf_count());
  for (int leaf = 0; leaf < schema_.leaf_count(); ++leaf)
    builders.emplace_back(*schema_.leaves().Column(leaf));
  RowIndex index(table_.dialect);
  std::array<Cell, kBatchRows> room_for_cells;
  std::string room;
  for (Arena arena; !rows.empty(); arena.clear()) {
    const std::span<Cell> cells(room_for_cells.data(), index.index(rows, kBatchRows));
    for (std::size_t row = 0; row < cells.size(); ++row) {
      if (index.field_count(row) > table_.types.size())
        refuse_extra_cells(table_, index.fields(row));
    }
    for (std::size_t column = 0; column < sources_.size(); ++column) {
      const auto& [field, values] = sources_[column];
      index.for_each_field(field, cells.size(), [&](std::size_t row, std::string_view written) {
        cells[row] = table_.cell_of(written, arena);
      });
      const int leaf = schema_.first_leaf(column);
      values ? add_values(*values, leaf, cells, builders[leaf])
             : text_.parse(column, cells, builders, room);
    }
    rows = {index.row(cells.size() - 1).end() + 1, rows.end()};
  }
  arrow::ArrayVector arrays(builders.size());
  std::ranges::transform(builders, arrays.begin(), &CellBuilder::finish);
  for (std::size_t column = 0; column < sources_.size(); ++column) {
    const arrow::Array& cells = *arrays[schema_.first_leaf(column)];
    if (table_.types[sources_[column].field].stored.empty() &&
        cells.type_id() == arrow::Type::BINARY)
      check_text(column, cells);
  }
  return arrays;
}

}  // namespace spillway::parquet_files
