#include "libsort/mapreduce/sort/orders.h"

#include "libsort/mapreduce/job/fields.h"
#include "libsort/query/option_table.h"

namespace spillway::mapreduce {

// The options.
auto fields_of(Wire /*tag*/, Is<JsonColumns::Column> auto& it) {
  return std::tie(it.name, it.form, it.has_fraction, it.fits_doubles, it.is_present);
}
auto fields_of(Wire /*tag*/, Is<JsonColumns::Survey> auto& it) {
  return std::tie(it.members, it.hidden);
}
auto fields_of(Wire /*tag*/, Is<InputList> auto& it) {
  return std::tie(it.paths, it.operand_sizes, it.format, it.is_side, it.survey);
}
auto fields_of(Wire /*tag*/, Is<JobFormats> auto& it) {
  return std::tie(it.inputs, it.needs_tables, it.converts_to, it.data_set_extension);
}

// The binding. Its structs are taken apart, so that a new field fails to compile until it is sent.
auto fields_of(Wire /*tag*/, Is<Spelling> auto& it) {
  auto& [numbers, dates] = it;
  return std::tie(numbers.mark, numbers.is_from_rows, numbers.sole_mark, numbers.later_mark,
                  dates.format, dates.orders, dates.first_month, dates.placed_months);
}
auto fields_of(Wire /*tag*/, Is<ColumnType> auto& it) {
  auto& [form, type, spelling, goes_by_bytes, has_own_order, is_hidden, levels, stored] = it;
  return std::tie(form, type, spelling, goes_by_bytes, has_own_order, is_hidden, levels);
}
auto fields_of(Wire /*tag*/, Is<ColumnSpec> auto& it) {
  auto& [column, type, descending, has_type, date_format] = it;
  return std::tie(column, type, descending, has_type, date_format);
}
auto fields_of(Wire /*tag*/, Is<BoundColumn> auto& it) {
  auto& [spec, place, spelling, own, function] = it;
  return std::tie(spec, place.fields.first, place.fields.last, place.name, place.label, spelling,
                  own, function);
}
auto fields_of(Wire /*tag*/, Is<Dialect> auto& it) {
  auto& [terminator, separator, quoted, backslashes] = it;
  return std::tie(terminator, separator, quoted, backslashes);
}
auto fields_of(Wire /*tag*/, Is<Table> auto& it) {
  auto& [dialect, has_separator, is_padded, crlf, has_columns, is_words, names, names_row, header,
         has_header, least, most, usual, types, has_empty] = it;
  return std::tie(dialect, has_separator, is_padded, crlf, has_columns, is_words, names, names_row,
                  header, has_header, least, most, usual, types, has_empty);
}
// bind_inputs() puts back what is left out of these two.
auto fields_of(Wire /*tag*/, Is<RecordFraming> auto& it) {
  auto& [terminator, record_bytes, separator, backslashes, record_start] = it;
  return std::tie(terminator, record_bytes, separator, backslashes);
}
auto fields_of(Wire /*tag*/, Is<spillway::InputFormat> auto& it) {
  auto& [framing, header, footer, is_table, is_made, crlf, row_cells, is_comment, keeps_strays,
         merge_comments, check_last_line, find_appendix, tells_positions, disorder_remedy] = it;
  return std::tie(framing, header, footer, is_table, is_made, crlf, row_cells, keeps_strays,
                  tells_positions);
}
auto fields_of(Wire /*tag*/, Is<Side> auto& it) {
  auto& [name, format, has_records, keys, aggregates, typed, table, rules, refuses_totals,
         first_row, seen_paths, first_names] = it;
  return std::tie(name, format, has_records, keys, aggregates, typed, table, rules.most_cells,
                  rules.is_firm, refuses_totals, first_row, seen_paths, first_names);
}
auto fields_of(Wire /*tag*/, Is<Binding::Top> auto& it) {
  return std::tie(it.comments, it.rows, it.origin);
}
auto fields_of(Wire /*tag*/, Is<HilbertOrder::Column> auto& it) {
  return std::tie(it.keys, it.heads, it.before);
}
auto fields_of(Wire /*tag*/, Is<SortPlan> auto& it) {
  return std::tie(it.options.inputs, it.options.locale, it.options.detects_formats,
                  it.options.limits_process, it.options.settings, it.job, it.salt, it.directory,
                  it.syncs, it.step, it.inputs, it.key_fields, it.block_bytes, it.binding.sides,
                  it.binding.tops, it.binding.curve, it.origins);
}

// Orders and answers.
auto fields_of(Wire /*tag*/, Is<InputCut> auto& it) { return std::tie(it.stored, it.plain); }
auto fields_of(Wire /*tag*/, Is<RangeSummary> auto& it) {
  return std::tie(it.first_bit, it.next_bit, it.demanded_crc, it.crc_rotation, it.crc);
}
auto fields_of(Wire /*tag*/, Is<InputPart> auto& it) {
  return std::tie(it.file, it.begin, it.end, it.bytes, it.line, it.position, it.decoded);
}
auto fields_of(Wire /*tag*/, Is<InputSplit> auto& it) { return std::tie(it.side, it.parts); }
auto fields_of(Wire /*tag*/, Is<MapOrder> auto& it) { return std::tie(it.split, it.samples); }
auto fields_of(Wire /*tag*/, Is<RangeStart> auto& it) { return std::tie(it.key, it.run); }
auto fields_of(Wire /*tag*/, Is<SortRange> auto& it) {
  return std::tie(it.start, it.end, it.weight);
}
auto fields_of(Wire /*tag*/, Is<ReduceOrder> auto& it) {
  return std::tie(it.range, it.findings, it.takes_reordered, it.reordered_samples,
                  it.sharding.count, it.sharding.most_bytes, it.sharding.data_set_suffix, it.header,
                  it.footer);
}
auto fields_of(Wire /*tag*/, Is<KeySample> auto& it) {
  return std::tie(it.key.words, it.key.complete, it.weight);
}
auto fields_of(Wire /*tag*/, Is<WrittenFile> auto& it) {
  return std::tie(it.path, it.partition, it.bytes);
}
auto fields_of(Wire /*tag*/, Is<Answer> auto& it) {
  return std::tie(it.imported_records, it.output_records, it.samples, it.exported_bytes,
                  it.directory, it.files, it.split, it.findings.values, it.findings.footers,
                  it.findings.has_end_mark, it.warnings);
}

namespace {

// The table of options says what else a plan has of them.
template <typename Type, typename Visit>
void for_each_option(Type& value, Visit visit) {
  if constexpr (Is<Type, SortPlan>) {
    for (const FileOption& row : file_options())
      std::visit([&](auto member) { visit(value.options.*member); }, row.member);
  }
}

std::vector<ColumnType*> types_in(Binding& binding) {
  std::vector<ColumnType*> types;
  for (Side& side : binding.sides) {
    for (auto* const columns : {&side.keys, &side.aggregates, &side.typed}) {
      for (BoundColumn& column : *columns) types.push_back(&column.own);
    }
    if (!side.table) continue;
    for (ColumnType& type : side.table->types) types.push_back(&type);
  }
  return types;
}

std::vector<std::shared_ptr<const ColumnOrigin>> origins_in(const RecordOptions& options) {
  std::vector<std::shared_ptr<const ColumnOrigin>> origins;
  for (const std::shared_ptr<const InputView>& view : options.views) {
    if (!view || !view->table) continue;
    for (const ColumnType& type : view->table->types)
      origins.insert(origins.end(), type.stored.begin(), type.stored.end());
  }
  return origins;
}

}  // namespace

void SortPlan::number_origins(const RecordOptions& first) {
  const auto known = origins_in(first);
  origins.clear();
  for (const ColumnType* const type : types_in(binding)) {
    std::vector<std::size_t>& numbers = origins.emplace_back();
    for (const auto& origin : type->stored)
      numbers.push_back(std::ranges::find(known, origin) - known.begin());
  }
}

void SortPlan::resolve_origins(const RecordOptions& first) {
  const auto known = origins_in(first);
  for (std::size_t at = 0; ColumnType* const type : types_in(binding)) {
    for (const std::size_t number : origins.at(at++)) type->stored.push_back(known.at(number));
  }
}

template <typename Type>
std::string encode(const Type& value) {
  Message message("sort");
  put_fields(message, value);
  for_each_option(value, [&](const auto& option) { put_fields(message, option); });
  return message.line();
}

template <typename Type>
Type decode(std::string text) {
  Message message = Message::from_line(std::move(text));
  Type value;
  get_fields(message, value);
  for_each_option(value, [&](auto& option) { get_fields(message, option); });
  return value;
}

template std::string encode(const SortPlan&);
template std::string encode(const MapOrder&);
template std::string encode(const ReduceOrder&);
template std::string encode(const Answer&);
template SortPlan decode(std::string);
template MapOrder decode(std::string);
template ReduceOrder decode(std::string);
template Answer decode(std::string);

}  // namespace spillway::mapreduce
