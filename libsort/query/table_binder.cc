#include "libsort/query/table_binder.h"

#include "libsort/base/errors.h"
#include "libsort/formats/csv/table_footer.h"
#include "libsort/formats/csv/table_layout.h"
#include "libsort/keys/cell_order.h"

namespace spillway {
namespace {

std::vector<ColumnSpec> all_columns(const RecordOptions& options) {
  std::vector<ColumnSpec> specs = options.table.columns;
  specs.insert(specs.end(), options.result.aggregates.begin(), options.result.aggregates.end());
  return specs;
}

// Whether a cell of that column could be read, in any spelling.
bool may_be_read(const RecordOptions& options, const ColumnSpec& spec, std::string_view text) {
  std::string cell(trim(text));
  cell.reserve(cell.size() + kSlackBytes);
  SpellingFinder finder(spec, options.table.spelling, options.ordering.locale);
  finder.add(cell);
  try {
    const Spelling spelling = finder.settle(SpellingFinder::Use::ordered, true, std::nullopt);
    std::ignore = CellOrder(spec, spelling, {options.ordering.locale}).key_of({cell});
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_input) throw;
    return false;
  }
}

bool has_readable_keys(const RecordOptions& options, const Side& side,
                       std::span<const std::string> cells) {
  return std::ranges::all_of(side.keys, [&](const BoundColumn& key) {
    std::string text;
    const FieldRange fields = key.place.fields;
    for (std::size_t field = fields.first; field <= fields.last && field < cells.size(); ++field)
      text.append(cells[field]) += ' ';
    return may_be_read(options, key.spec, text);
  });
}

// A row that may be data stays on top only if its key shows that it is none. A comment does too in
// a plain sort of one file, where it can be neither lost nor repeated.
void refuse_doubtful_row(const RecordOptions& options, const TableLayout::Doubt& row,
                         std::size_t inputs, const Side& side) {
  if (row.is_comment && options.keeps_all() && inputs == 1 && !options.is_sharded) return;
  const bool stays_on_top = !options.result.count && !options.summarises() && !options.result.join;
  if (stays_on_top && (row.is_comment || row.lacks_name) &&
      !has_readable_keys(options, side, row.cells))
    return;
  throw Error(ErrorCode::bad_input,
              side.name + ", line " + std::to_string(row.line) + ": " + in_quotes(row.text) +
                  " may be data, or " + (row.text.starts_with('#') ? "a comment" : "units") +
                  "; add --header=" + std::to_string(row.line - 1) +
                  " if it is data, or --header=" + std::to_string(side.format.header_records) +
                  " if it is not" +
                  (options.result.join ? " and both inputs have so many lines on top" : ""));
}

RowRules row_rules(const RecordOptions& options, const Table& table) {
  const bool adds_cells = (options.counts_records() && table.dialect.quoted) ||
                          (options.result.join && !only_filters(*options.result.join)) ||
                          options.converts_to;
  if (adds_cells) return {table.width(), true};
  // A key that is misread would lose a row, and not only misplace it.
  const bool drops_rows = !options.keeps_all();
  const bool has_keys = options.has_columns() || options.result.join ||
                        (drops_rows && !options.ordering.effective_keys().empty());
  if (options.table.is_ragged || !has_keys) return {};
  const std::size_t named = table.names.size();
  if (drops_rows && (table.dialect.quoted || named > 0))
    return {named == 0 ? table.usual_cells : named};
  // A header that is narrower than all the first rows does not say how wide a row may be.
  if (table.least_cells <= named || (named > 0 && table.least_cells == table.most_cells))
    return {std::max(named, table.least_cells)};
  return {};
}

void find_columns(const RecordOptions& options, const Table& table, Side& side) {
  for (const ColumnSpec& spec : options.table.columns)
    side.keys.push_back({spec, find_column(table, spec)});
  for (const AggregateSpec& spec : options.result.aggregates) {
    const FieldRange fields = find_column(table, spec).fields;
    for (std::size_t field = fields.first; field <= fields.last; ++field)
      side.aggregates.push_back(
          {.spec = spec, .place = column_at(table, {field, field}), .function = spec.function});
  }
  // Without columns, rows are matched as a whole, and typed ones are ordered by every value.
  const bool has_own_order = table.is_typed() && !options.keeps_ties && !options.shuffles_at_once();
  if (options.has_columns() || (!options.result.join && !has_own_order)) return;
  const bool descending = options.ordering.global_letters.has('r');
  for (std::size_t field = 0; field < std::max<std::size_t>(table.width(), 1); ++field)
    side.keys.push_back({{.descending = descending}, column_at(table, {field, field})});
}

// A spreadsheet whose decimal mark is the comma separates with semicolons. So in a file of commas,
// one decimal point speaks for all columns, unless another cell has a decimal comma.
std::optional<DecimalMark> mark_of_table(const TableLayout& layout) {
  constexpr std::size_t kMostRows = 200;
  const Dialect& dialect = layout.table.dialect;
  if (dialect.separator != ',') return std::nullopt;
  std::optional<DecimalMark> mark;
  Arena arena;
  for (const std::string_view row :
       std::span(layout.rows).first(std::min(kMostRows, layout.rows.size()))) {
    for (const std::string_view field : dialect.fields(row)) {
      const std::string_view cell = trim(dialect.value_of(field, arena));
      if (cell.find_first_of(".,") == cell.npos) continue;
      const bool fits_point = fits_mark(cell, ColumnSpec::Type::number, DecimalMark::point);
      if (fits_point == fits_mark(cell, ColumnSpec::Type::number, DecimalMark::comma)) continue;
      if (!fits_point) return std::nullopt;
      mark = DecimalMark::point;
    }
  }
  return mark;
}

}  // namespace

std::size_t header_lines_of_log(const RecordOptions& options) {
  return options.header_records.value_or(
      std::ranges::all_of(all_columns(options), &ColumnSpec::is_numbered) ? 0 : 1);
}

void add_footer_check(const RecordOptions& options, Side& side) {
  if (!side.refuses_totals) return;
  const bool would_count = options.summarises() || options.result.limit != UINT64_MAX;
  side.format.check_last_line = [dialect = side.table->dialect,
                                 would_count](std::string_view line) {
    refuse_footer(dialect, line, would_count);
  };
}

void bind_made_table(const RecordOptions& options, const InputView& view, Side& side) {
  side.format = {.framing = view.framing,
                 .is_table = true,
                 .is_made = true,
                 .tells_positions = side.format.tells_positions};
  side.has_records = true;
  side.table = view.table;
  side.table->has_empty_strings |= options.converts_to.has_value();
  find_columns(options, *side.table, side);
}

std::optional<DecimalMark> bind_table(const RecordOptions& options, RecordReader& first,
                                      std::size_t inputs, Side& side) {
  const TableHints hints{.csv = options.csv,
                         .terminator = options.terminator,
                         .separator = options.ordering.separator,
                         .header_records = options.record_start ? header_lines_of_log(options)
                                                                : options.header_records,
                         .columns = all_columns(options),
                         .decimal_comma = options.table.spelling.numbers.mark == DecimalMark::comma,
                         .record_start = options.record_start.get()};
  TableLayout layout = detect_table(first, hints, side.format);
  // An input that ends within its header has nothing to sort, and no names to look for.
  side.has_records =
      !layout.table.names.empty() || !layout.rows.empty() || side.format.header_records == 0;
  if (!side.has_records) return std::nullopt;

  name_the_row_names(layout.table, layout.rows, hints.columns,
                     [&](const ColumnSpec& spec, std::string_view cell) {
                       return !is_missing(trim(cell)) && may_be_read(options, spec, cell);
                     });
  layout.table.has_empty_strings = options.converts_to.has_value();
  const Table& table = side.table.emplace(layout.table);
  find_columns(options, table, side);
  side.row_rules = row_rules(options, table);
  if (layout.doubt) refuse_doubtful_row(options, *layout.doubt, inputs, side);
  if (options.record_start) return std::nullopt;

  if (!layout.rows.empty()) {
    const std::vector<std::string> cells = table.dialect.cells(layout.rows[0]);
    const auto has_word = [&](const BoundColumn& key) {
      const std::size_t field = key.place.fields.first;
      return !key.spec.is_text() && field < cells.size() &&
             std::ranges::none_of(cells[field], is_digit);
    };
    if (std::ranges::any_of(side.keys, has_word)) side.first_row = layout.rows[0];
  }
  side.refuses_totals = !options.footer_lines;
  add_footer_check(options, side);
  return std::ranges::any_of(hints.columns, &ColumnSpec::has_decimals) ? mark_of_table(layout)
                                                                       : std::nullopt;
}

}  // namespace spillway
