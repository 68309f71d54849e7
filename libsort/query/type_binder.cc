#include "libsort/query/type_binder.h"

#include <algorithm>

#include "libsort/base/errors.h"
#include "libsort/query/operators/column_pairs.h"

namespace spillway {
namespace {

using Type = ColumnSpec::Type;

bool is_numeric(Type type) { return type == Type::number || type == Type::floating; }

bool is_same_column(const Side& side, const BoundColumn& a, const BoundColumn& b) {
  return side.table ? a.place.fields.first == b.place.fields.first &&
                          a.place.fields.last == b.place.fields.last
                    : a.place.name == b.place.name;
}

void set_type(BoundColumn& column, const ColumnSpec& from) {
  column.spec.type = from.type;
  column.spec.date_format = from.date_format;
  column.spec.has_type = true;
}

// The type by which a cell of text equals a value of that column.
Type type_to_match(const ColumnType& type) {
  return type.form == ColumnType::Form::boolean ? Type::nocase : type.type;
}

BoundColumn whole_column(const Table& table, std::size_t field, Type type) {
  const TableColumn place = column_at(table, {field, field});
  return {.spec = {.column = place.name, .type = type, .has_type = true},
          .place = place,
          .own = table.type_at(field)};
}

void add_typed(Side& side, BoundColumn column) {
  const FieldRange fields = column.place.fields;
  const auto is_it = [&](const BoundColumn& other) { return is_same_column(side, column, other); };
  if (side.table && (fields.first != fields.last || fields.first >= side.table->width())) return;
  column.spec.descending = false;
  if (std::ranges::none_of(side.typed, is_it)) side.typed.push_back(std::move(column));
}

// In a join, a column need only be in one of the inputs.
void add_declared(const RecordOptions& options, std::span<Side* const> sides) {
  for (const ColumnSpec& spec : options.table.declared) {
    const auto has_it = [&](const Side* side) {
      return !side->table || spec.is_numbered() ||
             !find_name(side->table->names, spec.column).empty();
    };
    for (Side* const side : sides) {
      if (!side->has_records || (!has_it(side) && std::ranges::any_of(sides, has_it))) continue;
      BoundColumn column{spec, {.name = spec.column}};
      if (side->table) column.place = find_column(*side->table, spec);
      if (side->table) column.own = side->table->type_at(column.place.fields.first);
      if (spec.type == Type::number && column.own.type == Type::floating)
        column.spec.type = Type::floating;
      add_typed(*side, std::move(column));
    }
  }
}

// `is_free` says that no option has a say in its type.
void choose_type(const RecordOptions& options, const Side& side, BoundColumn& column,
                 bool is_free) {
  const FieldRange fields = column.place.fields;
  if (side.table && fields.first == fields.last) column.own = side.table->type_at(fields.first);
  column.own.goes_by_bytes |= options.converts_to == TableFormat::parquet;
  const auto declared = std::ranges::find_if(
      side.typed, [&](const BoundColumn& it) { return is_same_column(side, column, it); });
  if (is_free && declared != side.typed.end()) {
    set_type(column, declared->spec);
  } else if (is_free && !column.own.is_plain_text()) {
    if (column.spec.type != Type::nocase || column.own.type != Type::text)
      column.spec.type = column.own.type;
  }
}

void choose_types(const RecordOptions& options, Side& side) {
  const TableOrdering& table = options.table;
  for (std::size_t number = 0; number < side.keys.size(); ++number) {
    BoundColumn& key = side.keys[number];
    // A directory is named by the text of its cells, so no other text may be equal to that.
    const bool is_partition = number < table.partition_columns;
    choose_type(options, side, key, !key.spec.has_type && !is_partition);
    if (is_partition && key.own.is_typed()) key.spec.type = key.own.type;
    key.spec.has_type |= is_partition;
    key.own.goes_by_bytes |= number < table.partition_columns + table.cluster_columns;
    if (key.spec.type == Type::number && key.own.type == Type::floating)
      key.spec.type = Type::floating;
    const bool is_ordered =
        number < table.columns.size() && number >= table.group_columns && !options.result.join;
    if (is_ordered && key.own.form == ColumnType::Form::nested) {
      throw Error(ErrorCode::invalid_argument,
                  key.place.label +
                      " cannot be a key: its values are nested, and have no order; sort by a "
                      "column of numbers, times or strings");
    }
  }
  for (BoundColumn& column : side.aggregates) {
    const bool is_added = column.function == Aggregate::sum || column.function == Aggregate::mean;
    choose_type(options, side, column, !is_added && !column.spec.has_type);
    const bool holds_no_numbers =
        column.own.type == Type::date || column.own.form == ColumnType::Form::boolean;
    if (is_added && holds_no_numbers) {
      throw Error(ErrorCode::invalid_argument,
                  side.name + ", " + column.place.label + " has " +
                      (column.own.type == Type::date ? "dates" : "booleans") +
                      ", which cannot be added; use --min, --max or --count");
    }
  }
}

void match_keys(Side& left, Side& right) {
  for (std::size_t number = 0; number < std::min(left.keys.size(), right.keys.size()); ++number) {
    BoundColumn& a = left.keys[number];
    BoundColumn& b = right.keys[number];
    for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
      one->own.goes_by_bytes |= other->own.goes_by_bytes;
      one->own.levels = nullptr;
      if (one->spec.has_type || one->own.is_typed()) continue;
      if (other->spec.has_type) set_type(*one, other->spec);
      if (!other->spec.has_type && other->own.is_typed())
        one->spec.type = other->spec.type = type_to_match(other->own);
    }
    if (a.spec.type == b.spec.type) continue;
    if (is_numeric(a.spec.type) && is_numeric(b.spec.type)) {
      a.spec.type = b.spec.type = Type::number;
      continue;
    }
    throw Error(ErrorCode::invalid_argument,
                left.name + ", " + a.place.label + " has the type " +
                    std::string(a.spec.type_name()) + ", but " + right.name + ", " + b.place.label +
                    " has " + std::string(b.spec.type_name()) +
                    "; say how to match them, as in --on " + shell_word(a.spec.column + ":text"));
  }
}

void add_other_typed(Side& side) {
  for (const auto* const columns : {&side.keys, &side.aggregates}) {
    for (const BoundColumn& column : *columns) {
      if (column.spec.has_type && !column.spec.is_text() && column.own.stored.empty())
        add_typed(side, column);
    }
  }
  for (std::size_t field = 0; field < side.table->types.size(); ++field) {
    const ColumnType& type = side.table->types[field];
    if (type.has_values() && type.stored.empty())
      add_typed(side, whole_column(*side.table, field, type.type));
  }
}

void add_partners_types(std::span<Side* const, 2> sides) {
  for (const ColumnPair& pair : pair_columns(*sides[0], *sides[1])) {
    if (!pair.fields[0] || !pair.fields[1]) continue;
    for (const std::size_t side : {0, 1}) {
      const Table& table = *sides[side]->table;
      const ColumnType& own = table.type_at(*pair.fields[side]);
      const ColumnType& other = sides[1 - side]->table->type_at(*pair.fields[1 - side]);
      // JSON has its times as strings.
      const bool is_free = !own.is_typed() ||
                           (own.form == other.form && own.stored.empty() && own.type == Type::text);
      if (is_free && type_to_match(other) != Type::text)
        add_typed(*sides[side], whole_column(table, *pair.fields[side], type_to_match(other)));
    }
  }
}

}  // namespace

void bind_types(const RecordOptions& options, std::span<Side* const> sides) {
  add_declared(options, sides);
  for (Side* const side : sides) choose_types(options, *side);
  if (sides.size() == 2) match_keys(*sides[1], *sides[0]);
  for (Side* const side : sides) {
    side->table && (options.converts_to || options.is_diff()) ? add_other_typed(*side)
                                                              : side->typed.clear();
  }
  if (options.is_diff() && sides[0]->table && sides[1]->table) add_partners_types(sides.first<2>());
}

}  // namespace spillway
