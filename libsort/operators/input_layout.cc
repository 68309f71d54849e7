#include "libsort/operators/input_layout.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/text.h"
#include "libsort/keys/table_order.h"
#include "libsort/records/table_layout.h"

namespace spillway {
namespace {

Order fixed_order(const RecordOptions& options) {
  Tail tail{.descending = options.ordering.global_letters.has('r')};
  if (options.key_bytes != 0 && options.key_bytes < options.record_bytes) {
    tail.extent = Tail::Extent::prefix;
    tail.prefix_bytes = options.key_bytes;
  }
  return {{}, tail};
}

// Where whole lines only have to meet their equals, bytes are fastest. They also tell apart the
// lines that a locale finds equal.
Order line_order(const RecordOptions& options) {
  const LineOrdering& ordering = options.ordering;
  const ResultOrder result = options.result.order;
  if (!ordering.effective_keys().empty()) return compile(ordering);
  if (result == ResultOrder::input || result == ResultOrder::random) return {};
  if (!options.result.join || !ordering.locale->has_collation_rules()) return compile(ordering);
  LineOrdering whole_line = ordering;
  whole_line.keys.emplace_back();
  return {compile_keys(whole_line), {}};
}

std::vector<ColumnSpec> all_columns(const RecordOptions& options) {
  std::vector<ColumnSpec> specs = options.table.columns;
  specs.insert(specs.end(), options.result.sums.begin(), options.result.sums.end());
  return specs;
}

// A log has a header only if the user says so, or names a column.
std::size_t header_lines_of_log(const RecordOptions& options) {
  return options.header_records.value_or(
      std::ranges::all_of(all_columns(options), &ColumnSpec::is_numbered) ? 0 : 1);
}

void find_table_cells(const RecordOptions& options, const Table& table, InputLayout& layout) {
  TableCells cells(options.table, table, options.ordering.locale);
  for (const ColumnSpec& spec : options.table.columns) {
    layout.keys.push_back(cells.order(spec, layout.columns.emplace_back(cells.find(spec))));
  }
  for (const ColumnSpec& spec : options.result.sums) {
    layout.sums.push_back(cells.amounts(layout.columns.emplace_back(cells.find(spec))));
  }
  if (!options.has_columns()) {  // A join on whole rows.
    const CellOrder text = cells.order({}, {});
    for (std::size_t field = 0; field < std::max<std::size_t>(table.width(), 1); ++field) {
      layout.keys.push_back(
          text.with_label(layout.columns.emplace_back(cells.column_at(field)).label));
    }
  }
  RowRules rules = cells.row_rules();
  rules.refuses_wider = options.result.join && options.result.join < JoinType::semi;
  std::vector<FieldRange> ranges;
  ranges.reserve(layout.columns.size());
  for (const TableColumn& column : layout.columns) ranges.push_back(column.fields);
  layout.make_reader = table_cell_readers(cells.fields(), std::move(ranges),
                                          make_row_check(table, rules, options.ordering.locale));
}

void settle_table(const RecordOptions& options, RecordReader& first, std::size_t inputs,
                  InputFormat& format, InputLayout& layout) {
  TableHints hints{.csv = options.csv,
                   .terminator = options.terminator,
                   .separator = options.ordering.syntax.separator,
                   .header_records = options.header_records,
                   .columns = all_columns(options),
                   .decimal_comma = options.table.decimal_mark == DecimalMark::comma,
                   .record_start = options.record_start.get()};
  if (options.record_start) hints.header_records = header_lines_of_log(options);
  TableLayout detected = detect_table(first, hints, options.ordering.locale, format);
  Table& table = detected.table;
  table.has_no_other_rows = table.has_no_other_rows && inputs == 1;
  // An input that ends within its header has nothing to sort, and no names to look for.
  if (table.names.empty() && table.rows.empty() && format.header_records > 0) return;
  if (options.stores_keys()) {
    find_table_cells(options, table, layout);
  } else {
    layout.order =
        compile(options.table, options.ordering, table, options.result.count && !options.unique);
  }
  table.rows = {};
  layout.table = std::move(table);
}

// A line that is malformed is left for the sort to report, with its number.
std::vector<CellSample> sample_json(JsonReader& reader, std::string_view preview, char terminator,
                                    const RecordOptions& options, bool is_only_input,
                                    std::vector<bool>& is_present) {
  const bool is_whole = preview.size() <= kPreviewBytes;
  std::vector<CellSample> samples(is_present.size(), {.is_whole = is_whole && is_only_input});
  std::vector<std::string_view> lines = split(preview.substr(0, kPreviewBytes), terminator);
  if (!is_whole) lines.pop_back();
  if (!lines.empty()) consume(lines[0], kByteOrderMark);
  bool has_values = false;
  for (const std::string_view line :
       std::span(lines).subspan(std::min(options.header_records.value_or(0), lines.size()))) {
    try {
      const std::span<const Cell> cells = reader.read(line);
      has_values |= !reader.is_blank(line);
      for (std::size_t i = 0; i < cells.size(); ++i) {
        is_present[i] = is_present[i] || cells[i].kind != Cell::Kind::null;
        if (!is_missing(trim(cells[i].text))) samples[i].cells.emplace_back(trim(cells[i].text));
      }
    } catch (const Error&) {
      continue;
    }
  }
  if (!has_values) is_present.assign(is_present.size(), true);
  return samples;
}

void find_json_cells(const RecordOptions& options, const RecordReader& first,
                     std::string_view preview, char terminator, std::size_t inputs,
                     InputLayout& layout) {
  const std::vector<ColumnSpec> specs = all_columns(options);
  std::vector<std::string> paths;
  paths.reserve(specs.size());
  for (const ColumnSpec& spec : specs) paths.push_back(spec.column);
  std::vector<bool> is_present(paths.size());
  const std::vector<CellSample> samples =
      sample_json(*options.json(paths), preview, terminator, options, inputs == 1, is_present);
  const CellHints hints{
      {options.table.decimal_mark}, options.table.date_format, options.ordering.locale};
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const std::string label = in_quotes(paths[i]);
    if (!is_present[i] && options.table.warn) {
      options.table.warn("none of the first lines of " + first.input_name() + " has a value at " +
                         label);
    }
    layout.columns.push_back({.name = paths[i], .label = label});
    if (i < options.table.columns.size()) {
      layout.keys.emplace_back(specs[i], hints, samples[i], label);
    } else {
      layout.sums.emplace_back(hints.numbers, samples[i], label);
    }
  }
  layout.make_reader = [make = options.json, paths] { return make(paths); };
}

void refuse_unmatched_start(const RecordOptions& options, RecordReader& first) {
  std::string_view preview = first.preview(kPreviewBytes).substr(0, kPreviewBytes);
  consume(preview, kByteOrderMark);
  const std::vector<std::string_view> lines = split(preview, options.terminator);
  const auto is_start = [&](std::string_view line) {
    return options.record_start->matches(line.substr(0, line.find('\r')));
  };
  if (lines.size() <= options.header_records.value_or(0) + 1 || trim(preview).empty() ||
      std::ranges::any_of(lines, is_start))
    return;
  throw unmatched_start_error(first.input_name());
}

}  // namespace

InputFormat initial_format(const RecordOptions& options) {
  const ResultOrder order = options.result.order;
  InputFormat format{.framing = {.terminator = options.terminator,
                                 .record_bytes = options.record_bytes,
                                 .record_start = options.record_start.get()},
                     .header_records = options.header_records.value_or(0),
                     .is_table = options.json != nullptr || options.preset || options.result.join,
                     .comment_prefixes = options.comment_prefixes,
                     .tells_positions = order == ResultOrder::input || options.shuffles_at_once()};
  if (options.record_start && header_lines_of_log(options) == 0) {
    format.keeps_stray_lines = true;
    format.later_comments = LaterComments::append;
  }
  if (options.preset) {
    std::ranges::copy(header_prefixes(*options.preset),
                      std::back_inserter(format.comment_prefixes));
    if (needs_one_header(*options.preset)) format.later_comments = LaterComments::match;
    if (options.preset == Preset::gff) format.appendix_mark = "##FASTA";
  }
  return format;
}

InputLayout settle_layout(const RecordOptions& options, RecordReader* first, std::size_t inputs,
                          InputFormat& format) {
  InputLayout layout;
  layout.order = options.record_bytes != 0 ? fixed_order(options) : line_order(options);
  if (first == nullptr || first->preview().empty()) return layout;
  if (options.record_start) refuse_unmatched_start(options, *first);
  if (options.is_table()) {
    settle_table(options, *first, inputs, format, layout);
  } else if (format.is_table) {
    const std::string_view preview = first->preview(kPreviewBytes + 1);
    char& terminator = format.framing.terminator;
    if (terminator == '\n' && find_line_end(preview) == '\r') terminator = '\r';
    format.ends_in_crlf =
        terminator == '\n' && preview.substr(0, preview.find('\n')).ends_with('\r');
    if (options.json != nullptr)
      find_json_cells(options, *first, preview, terminator, inputs, layout);
  }
  return layout;
}

}  // namespace spillway
