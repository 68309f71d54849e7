#include "libsort/query/binder.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/formats/genomic/genomics.h"
#include "libsort/query/table_binder.h"
#include "libsort/query/type_binder.h"

namespace spillway {
namespace {

// What the options say before any input is read.
InputFormat stated_format(const RecordOptions& options) {
  InputFormat format{
      .framing = {.terminator = options.terminator,
                  .record_bytes = options.record_bytes,
                  .record_start = options.record_start.get()},
      .header_records = options.header_records.value_or(0),
      .footer_lines = options.footer_lines.value_or(0),
      .is_table = options.json != nullptr || options.preset || options.result.join,
      .tells_positions = options.result.order == ResultOrder::input || options.shuffles_at_once()};
  if (!options.comment_prefixes.empty()) {
    format.is_comment = [prefixes = options.comment_prefixes](std::string_view line) {
      return std::ranges::any_of(
          prefixes, [&](const std::string& prefix) { return line.starts_with(prefix); });
    };
  }
  if (options.record_start && header_lines_of_log(options) == 0) {
    format.keeps_stray_lines = true;
    format.merge_comments = add_all_comments;
  }
  if (options.preset) describe_preset(*options.preset, format);
  return format;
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

void find_line_ends(std::string_view preview, InputFormat& format) {
  char& terminator = format.framing.terminator;
  if (terminator == '\n' && find_line_end(preview) == '\r') terminator = '\r';
  format.ends_in_crlf = terminator == '\n' && preview.substr(0, preview.find('\n')).ends_with('\r');
}

// A record that is malformed is left for the sort to report, with its line.
template <typename Read>
void unless_malformed(Read read) {
  try {
    read();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_input) throw;
  }
}

void bind_json(const RecordOptions& options, std::string_view preview, Side& side) {
  constexpr std::size_t kMostNames = 20;
  const auto bound = [](const ColumnSpec& spec) {
    return BoundColumn{spec, {.name = spec.column, .label = in_quotes(spec.column)}};
  };
  std::ranges::transform(options.table.columns, std::back_inserter(side.keys), bound);
  for (const AggregateSpec& spec : options.result.aggregates)
    side.aggregates.emplace_back(bound(spec)).function = spec.function;
  consume(preview, kByteOrderMark);
  preview.remove_prefix(std::min(preview.find('{'), preview.size()));
  unless_malformed([&] {
    const std::unique_ptr<JsonReader> reader = options.json({});
    reader->read(preview.substr(0, preview.find(side.format.framing.terminator)));
    for (const JsonReader::Member& member : reader->members()) {
      if (side.first_names.size() < kMostNames) side.first_names.emplace_back(member.name);
    }
  });
}

// Binds one side, in steps between which the sides of a join compare notes.
class SideBinder {
 public:
  SideBinder(RecordOptions options, InputSet& inputs)
      : options_(std::move(options)), inputs_(inputs), side_{.format = stated_format(options_)} {
    if (inputs.view() != nullptr && inputs.view()->table) {
      side_.name = inputs.first_name();
      bind_made_table(options_, *inputs.view(), side_);
      inputs.set_format(side_.format);
    } else {
      bind_layout();
    }
  }

  Side& side() { return side_; }

  void sample() {
    if (!side_.has_records) return;
    for (auto* const columns : {&side_.keys, &side_.aggregates, &side_.typed}) {
      for (BoundColumn& column : *columns) {
        columns_.push_back(&column);
        // A column of text has nothing to find.
        finders_.emplace_back(column.is_settled() ? ColumnSpec() : column.spec,
                              options_.table.spelling, options_.ordering.locale);
      }
    }
    const auto is_open = [&] {
      const bool lacks_paths = options_.json != nullptr &&
                               std::cmp_less(std::popcount(side_.seen_paths), finders_.size());
      return lacks_paths || std::ranges::any_of(finders_, &SpellingFinder::is_open);
    };
    if (!is_open()) return;
    const std::unique_ptr<CellReader> reader = cell_readers(options_, side_)();
    is_whole_ = inputs_.for_each_start([&](std::string_view records) {
      RecordScanner(side_.format.framing).for_each(records, [&](std::string_view record) {
        unless_malformed([&] { add_row(*reader, {record.data(), record.size() + 1}); });
        return is_open();
      });
      return is_open();
    });
  }

  void compare_with(SideBinder& other) {
    for (std::size_t key = 0; key < std::min(side_.keys.size(), other.side_.keys.size()); ++key)
      finders_[key].share_months(other.finders_[key]);
  }

  Side finish() && {
    for (std::size_t number = 0; number < finders_.size(); ++number) {
      BoundColumn& column = *columns_[number];
      const bool is_ordered =
          number < side_.keys.size() && !options_.result.join && !options_.converts_to;
      const auto use = is_ordered ? SpellingFinder::Use::ordered : SpellingFinder::Use::measured;
      try {
        column.spelling = column.is_settled()
                              ? column.own.spelling
                              : finders_[number].settle(use, is_whole_, usual_mark_);
      } catch (const Error& error) {
        throw error.with_prefix(side_.name + ", " + column.place.label + ": ");
      }
      // A typed table writes its numbers with a point, whatever they are read as.
      if (column.own.form == ColumnType::Form::number)
        column.spelling.numbers = {DecimalMark::point};
    }
    return std::move(side_);
  }

 private:
  void bind_layout() {
    inputs_.set_format(side_.format);
    side_.has_records = !options_.needs_preview();
    if (side_.has_records) return;
    RecordReader& first = inputs_.first();
    side_.has_records = !first.preview().empty();
    side_.name = first.input_name();
    if (!side_.has_records) return;
    if (options_.record_start) refuse_unmatched_start(options_, first);
    if (options_.is_table()) {
      usual_mark_ = bind_table(options_, first, inputs_.size(), side_);
    } else if (side_.format.is_table) {
      const std::string_view preview = first.preview().substr(0, kPreviewBytes);
      find_line_ends(preview, side_.format);
      if (options_.json != nullptr) bind_json(options_, preview, side_);
    }
    inputs_.set_format(side_.format);
    first.read_header();
  }

  // A number of JSON has only one spelling, and says nothing of that of the strings.
  void add_row(CellReader& reader, std::string_view record) {
    reader.read(record, 1);
    for (std::size_t column = 0; column < finders_.size(); ++column) {
      const Cell& cell = reader.column(column)[0];
      if (!side_.table && !cell.is_absent) side_.seen_paths |= std::uint64_t{1} << column;
      cell.kind == Cell::Kind::number ? finders_[column].add_json_number()
                                      : finders_[column].add(cell.text);
    }
  }

  const RecordOptions options_;
  InputSet& inputs_;
  Side side_;
  std::vector<BoundColumn*> columns_;  // As a reader gives them.
  std::optional<DecimalMark> usual_mark_;
  std::vector<SpellingFinder> finders_;  // By column.
  bool is_whole_ = false;
};

}  // namespace

std::vector<Side> bind_inputs(const RecordOptions& options, std::deque<InputSet>& inputs) {
  std::deque<SideBinder> binders;
  std::vector<Side*> unfinished;
  for (InputSet& set : inputs) {
    const bool is_right = inputs.size() == 2 && binders.empty();
    unfinished.push_back(
        &binders.emplace_back(is_right ? options.for_right_side() : options, set).side());
  }
  bind_types(options, unfinished);
  for (SideBinder& binder : binders) binder.sample();
  if (binders.size() == 2) binders[0].compare_with(binders[1]);
  std::vector<Side> sides;
  sides.reserve(binders.size());
  for (SideBinder& binder : binders) sides.push_back(std::move(binder).finish());
  return sides;
}

std::vector<Side> bind_inputs(const RecordOptions& options, std::deque<InputSet>& inputs,
                              const Binding& binding) {
  std::vector<Side> sides = binding.sides;
  for (std::size_t number = 0; number < sides.size(); ++number) {
    InputFormat& format = sides[number].format;
    if (!format.is_made) {
      const InputFormat stated = stated_format(options);
      format.framing.record_start = stated.framing.record_start;
      format.is_comment = stated.is_comment;
      format.make_appendix_finder = stated.make_appendix_finder;
      add_footer_check(options, sides[number]);
    }
    format.merge_comments = [](Comments&, std::string_view) {};  // That process has done it.
    const auto& [comments, rows, origin] = binding.tops[number];
    Header& header = inputs[number].header();
    header.add_comments(comments, format.framing.terminator, format.merge_comments,
                        sides[number].name);
    if (origin) header.add_rows(rows, *origin);
    inputs[number].set_format(format);
  }
  return sides;
}

CellReaderFactory cell_readers(const RecordOptions& options, const Side& side,
                               std::vector<KeySpec> gnu_keys) {
  WantedCells wanted{.keys = std::move(gnu_keys)};
  std::vector<JsonPath> paths;
  for (const auto* const columns : {&side.keys, &side.aggregates, &side.typed}) {
    for (const BoundColumn& column : *columns) {
      wanted.ranges.push_back(column.place.fields);
      paths.push_back({column.place.name, column.spec.is_text() && !column.spec.has_type});
    }
  }
  const RecordFraming& framing = side.format.framing;
  if (side.table)
    return table_readers(*side.table, framing, side.row_rules, std::move(wanted),
                         options.ordering.locale);
  return options.json != nullptr ? json_readers(options.json, std::move(paths), framing)
                                 : plain_readers(framing);
}

}  // namespace spillway
