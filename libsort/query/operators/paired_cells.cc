#include "libsort/query/operators/paired_cells.h"

#include "libsort/base/errors.h"
#include "libsort/query/operators/row_writer.h"

namespace spillway {

PairedCells::PairedCells(const Side& first, const Side& second, const LocalePointer& locale)
    : tables_{&*first.table, &*second.table},
      types_{first.column_types(), second.column_types()},
      pairs_(pair_columns(first, second)),
      is_alike_(first.table->dialect == second.table->dialect &&
                types_[0].size() == types_[1].size()) {
  using Form = ColumnType::Form;
  using Type = ColumnSpec::Type;
  const std::array sides = {&first, &second};
  for (const auto& [name, fields] : pairs_) {
    is_alike_ &= fields[0] == fields[1];
    std::array<ColumnType, 2> types;
    for (const std::size_t side : {0, 1}) {
      if (fields[side]) types[side] = types_[side][*fields[side]];
      if (types[side].form == Form::boolean) types[side].type = Type::nocase;
    }
    const auto is_numeric = [](const ColumnType& it) {
      return it.type == Type::number || it.type == Type::floating;
    };
    const auto is_stored = [](const ColumnType& it) { return !it.stored.empty(); };
    const bool holds_json = std::ranges::any_of(types, &ColumnType::holds_json);
    // Some writers of Parquet store JSON as plain strings.
    const bool has_lost_mark = std::ranges::all_of(types, [&](const ColumnType& it) {
      return is_stored(it) && (it.form == Form::json || it.form == Form::string);
    });
    // Where JSON has a number on one side and a string on the other, that is a change.
    const bool tells_kinds = types[0].form != types[1].form && !has_lost_mark &&
                             std::ranges::all_of(types, &ColumnType::is_typed) &&
                             (holds_json || std::ranges::none_of(types, is_stored));
    tells_kinds_.push_back(tells_kinds);
    is_json_.push_back(tells_kinds || holds_json);
    Type type = !fields[0] || !fields[1]                 ? types[fields[0] ? 0 : 1].type
                : types[0].type == types[1].type         ? types[0].type
                : std::ranges::all_of(types, is_numeric) ? Type::number
                                                         : Type::text;
    // Parquet's times have one text each, also in years that no date of a table has.
    if (type == Type::date && std::ranges::all_of(types, is_stored)) type = Type::text;
    is_alike_ &= !tells_kinds;
    const auto currency = std::make_shared<std::atomic<Currency>>();
    is_alike_ &= type == Type::text || common_type(types[0], types[1]).type == type;
    for (const std::size_t side : {0, 1}) {
      std::optional<CellOrder>& order = orders_[side].emplace_back();
      if (type == Type::text || !fields[side]) continue;
      order.emplace(ColumnSpec{.type = type}, types[side].spelling,
                    CellRules{.locale = locale,
                              .label = sides[side]->name + ", column " + in_quotes(name),
                              .currency = currency});
    }
  }
}

std::vector<ColumnType> PairedCells::common_types() const {
  std::vector<ColumnType> types;
  for (const auto& [name, fields] : pairs_) {
    if (tells_kinds_[types.size()]) {
      types.push_back(ColumnType::typed(ColumnType::Form::json, ColumnSpec::Type::text));
      continue;
    }
    const std::size_t side = fields[0] ? 0 : 1;
    const ColumnType& type = types_[side][*fields[side]];
    types.push_back(fields[0] && fields[1] ? common_type(type, types_[1][*fields[1]]) : type);
  }
  return types;
}

Cell PairedCells::cell(std::size_t side, std::size_t pair, std::span<const std::string_view> fields,
                       Room& room) const {
  const std::optional<std::size_t> field = pairs_[pair].fields[side];
  if (!field || *field >= fields.size()) return {fields[0].substr(0, 0)};
  const Cell cell = tables_[side]->cell_of(fields[*field], room.arena);
  if (!tells_kinds_[pair] || (cell.text.empty() && !cell.is_empty_string)) return cell;
  const ColumnType::Form form = types_[side][*field].form;
  if (form != ColumnType::Form::string && form != ColumnType::Form::number) return cell;
  room.text.clear();
  (form == ColumnType::Form::string ? append_json_string : append_json_number)(cell.text,
                                                                               room.text);
  return {room.arena.copy(room.text)};
}

std::string_view PairedCells::value(std::size_t side, std::size_t pair,
                                    std::span<const std::string_view> fields, Room& room) const {
  const Cell cell = this->cell(side, pair, fields, room);
  if (is_json_[pair] && !cell.text.empty()) return room.arena.copy(room.json.of(cell.text));
  const std::optional<CellOrder>& order = orders_[side][pair];
  if (!order) {
    // CSV as people write it has no way to tell an empty string from a missing value.
    const bool is_told = cell.is_empty_string && tables_[0]->is_typed() && tables_[1]->is_typed();
    return is_told ? "\377empty" : cell.text;
  }
  if (order->lacks_value(cell)) return {};
  char* const begin = room.arena.reserve(order->most_bytes(cell.text.size()));
  char* end = begin;
  order->is_collated() ? order->put_texts({&cell, 1}, {&end, 1})
                       : order->put_keys({&cell, 1}, {&end, 1});
  return {begin, end};
}

}  // namespace spillway
