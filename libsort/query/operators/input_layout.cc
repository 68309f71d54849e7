#include "libsort/query/operators/input_layout.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/text.h"
#include "libsort/formats/csv/table_layout.h"
#include "libsort/keys/table_order.h"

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
  const ResultOrder result = options.result.order;
  const bool needs_no_order = result == ResultOrder::input || result == ResultOrder::random;
  if (needs_no_order && options.ordering.effective_keys().empty()) return {};
  return compile(options.ordering);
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
  layout.make_reader = table_cell_readers(cells.fields(), table.is_padded, std::move(ranges),
                                          make_row_check(table, rules, options.ordering.locale));
}

bool has_readable_keys(const Order& order, std::string_view row) {
  std::vector<Word> words(order.max_encoded_words());
  try {
    order.encode(row, words.data());
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_input) throw;
    return false;
  }
}

// A row that stays on top by mistake is only out of place in a plain sort of one file. Any other
// command would lose it, or give it once too often.
void refuse_doubtful_row(const RecordOptions& options, const TableLayout& detected,
                         const InputLayout& layout, const std::string& name, std::size_t inputs) {
  const std::optional<SampleRow>& row = detected.doubtful_row;
  if (!row || (options.keeps_all() && inputs == 1 && !options.is_sharded)) return;
  const bool stays_on_top = !options.stores_keys() && !options.result.count;
  if (stays_on_top && !has_readable_keys(layout.order, row->text)) return;
  throw Error(ErrorCode::bad_input,
              name + ", line " + std::to_string(row->number) + ": " + in_quotes(trim(row->text)) +
                  " may be data, or " + (row->text.starts_with('#') ? "a comment" : "units") +
                  "; add --header=" + std::to_string(row->number - 1) +
                  " if it is data, or --header=" + std::to_string(detected.table.header_records) +
                  " if it is not" +
                  (options.result.join ? " and both inputs have so many lines on top" : ""));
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
  refuse_doubtful_row(options, detected, layout, first.input_name(), inputs);
  table.rows = {};
  layout.table = std::move(table);
}

std::vector<std::string_view> first_lines(std::string_view preview, char terminator,
                                          std::size_t header_records) {
  std::vector<std::string_view> lines = split(preview.substr(0, kPreviewBytes), terminator);
  if (preview.size() > kPreviewBytes) lines.pop_back();
  if (!lines.empty()) consume(lines[0], kByteOrderMark);
  lines.erase(lines.begin(),
              lines.begin() + std::min<std::ptrdiff_t>(header_records, std::ssize(lines)));
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
  return lines;
}

// A line that is malformed is left for the sort to report, with its number.
template <typename Visit>
void for_each_valid(std::span<const std::string_view> lines, JsonReader& reader, Visit visit) {
  for (const std::string_view line : lines) {
    try {
      visit(reader.read(line));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_input) throw;
    }
  }
}

std::vector<std::string> first_names(std::span<const std::string_view> lines, JsonReader& reader) {
  constexpr std::size_t kMostNames = 20;
  std::vector<std::string> names;
  for_each_valid(lines.first(lines.empty() ? 0 : 1), reader, [&](std::span<const Cell>) {
    for (const JsonReader::Member& member : reader.members()) {
      if (names.size() < kMostNames) names.emplace_back(member.name);
    }
  });
  return names;
}

void find_json_cells(const RecordOptions& options, const RecordReader& first,
                     std::string_view preview, char terminator, std::size_t inputs,
                     InputLayout& layout) {
  const std::vector<ColumnSpec> specs = all_columns(options);
  std::vector<std::string> paths;
  paths.reserve(specs.size());
  for (const ColumnSpec& spec : specs) paths.push_back(spec.column);
  const std::unique_ptr<JsonReader> reader = options.json(paths);
  const std::vector<std::string_view> lines =
      first_lines(preview, terminator, options.header_records.value_or(0));
  auto check = std::make_shared<PathCheck>(
      paths, first.input_name() + (inputs > 1 ? " or of the other inputs" : ""),
      first_names(lines, *options.json({})));
  std::vector<CellSample> samples(paths.size(),
                                  {.is_whole = preview.size() <= kPreviewBytes && inputs == 1});
  for_each_valid(lines, *reader, [&](std::span<const Cell> cells) {
    check->note(cells);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!is_missing(trim(cells[i].text))) samples[i].cells.emplace_back(trim(cells[i].text));
    }
  });
  const CellHints hints{
      {options.table.decimal_mark}, options.table.date_format, options.ordering.locale};
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const std::string label = in_quotes(paths[i]);
    layout.columns.push_back({.name = paths[i], .label = label});
    if (i < options.table.columns.size()) {
      layout.keys.emplace_back(specs[i], hints, samples[i], label);
    } else {
      layout.sums.emplace_back(hints.numbers, samples[i], label);
    }
  }
  layout.make_reader = [make = options.json, paths] { return make(paths); };
  if (check->has_found_all()) return;
  layout.make_reader = PathCheck::watch(layout.make_reader, check);
  layout.path_check = std::move(check);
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
