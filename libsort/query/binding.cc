#include "libsort/query/binding.h"

#include "libsort/base/errors.h"

namespace spillway {
namespace {

std::string describe(const Table& table, const InputFormat& format) {
  const Dialect& dialect = table.dialect;
  std::string text = "its cells are separated by ";
  text += !dialect.separator          ? "blanks"
          : dialect.separator == '\t' ? "tabs"
                                      : in_quotes({&*dialect.separator, 1});
  if (dialect.quoted)
    text += dialect.backslashes ? " and may be quoted, with backslashes" : " and may be quoted";
  text += "; its header has " + std::to_string(format.header_records) +
          (format.header_records == 1 ? " line" : " lines");
  if (!table.names.empty()) text += ", with the names " + in_quotes(trim(table.names_text()));
  if (format.footer_lines > 0) text += "; its footer has " + std::to_string(format.footer_lines);
  return text;
}

}  // namespace

CellRules Side::cell_rules(const BoundColumn& key, const LocalePointer& locale,
                           const SharedCurrency& currency) const {
  const bool goes_by_bytes = key.own.goes_by_bytes && key.spec.type == ColumnSpec::Type::text;
  return {.locale = goes_by_bytes ? std::make_shared<Locale>("C") : locale,
          .label = key.place.label,
          .keeps_spaces = !table || !table->is_padded,
          .currency = currency,
          .levels = key.spec.has_type ? nullptr : key.own.levels};
}

std::vector<ColumnType> Side::column_types() const {
  if (!table) return {};
  std::vector<ColumnType> types = table->types;
  types.resize(std::max<std::size_t>(table->width(), 1));
  for (const BoundColumn& column : typed) {
    ColumnType& type = types[column.place.fields.first];
    if (!column.is_settled())
      type = {.type = column.spec.type, .spelling = column.spelling, .is_hidden = type.is_hidden};
  }
  return types;
}

std::vector<std::string> describe(const Side& side) {
  std::vector<std::string> notes;
  if (side.table) notes.push_back(side.name + " is a table: " + describe(*side.table, side.format));
  const auto add = [&](const std::string& role, const BoundColumn& column) {
    const ColumnSpec& spec = column.spec;
    const bool is_any = !side.table && !spec.has_type && spec.is_text();
    std::string& note =
        notes.emplace_back(side.name + ": " + role + " is " + column.place.label + ", read as ");
    note += is_any ? "whichever type its JSON has" : spec.type_name();
    if (const std::string manner = describe(spec, column.spelling); !manner.empty())
      note += " " + manner;
    if (spec.descending) note += ", descending";
  };
  for (std::size_t i = 0; i < side.keys.size(); ++i)
    add("key " + std::to_string(i + 1), side.keys[i]);
  for (std::size_t i = 0; i < side.aggregates.size(); ++i)
    add(std::string(kAggregateNames[static_cast<int>(side.aggregates[i].function)]) + " " +
            std::to_string(i + 1),
        side.aggregates[i]);
  return notes;
}

}  // namespace spillway
