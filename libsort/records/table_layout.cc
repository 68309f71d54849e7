#include "libsort/records/table_layout.h"

#include "libsort/base/errors.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

constexpr std::size_t kRowsExamined = 200;

struct Row {
  std::vector<std::string> cells;

  [[nodiscard]] std::size_t filled() const {
    return std::count_if(cells.begin(), cells.end(),
                         [](const std::string& cell) { return !trim(cell).empty(); });
  }
};

// The start of the input, as one choice of separator cuts it.
class Sample {
 public:
  Sample(std::string_view start, char terminator, const FieldSyntax& syntax,
         std::size_t header_records, const LocalePointer& locale)
      : syntax_(syntax), header_records_(header_records) {
    std::string text(start);
    if (!text.ends_with(terminator)) text += terminator;
    text.reserve(text.size() + kSlackBytes);
    const Fields fields(syntax, locale);
    RecordScanner({terminator, 0, syntax.quoted ? syntax.separator : std::nullopt})
        .for_each(text, [&](std::string_view record) {
          // Empty rows above the names are part of the header.
          const bool is_names = rows_.size() + 1 == header_records_;
          rows_.push_back(rows_.size() + 1 < header_records_ ? Row() : Row{fields.cells(record)});
          if (is_names && rows_.back().filled() == 0) ++header_records_;
          if (rows_.size() <= std::max<std::size_t>(header_records_, 1)) {
            ends_in_crlf_ = record.ends_with('\r');
          }
          return rows_.size() < header_records_ + kRowsExamined;
        });
  }

  [[nodiscard]] const FieldSyntax& syntax() const { return syntax_; }
  [[nodiscard]] std::size_t header_records() const { return header_records_; }
  [[nodiscard]] bool ends_in_crlf() const { return ends_in_crlf_; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

  // The row with the names, or else the first. Null if the input is too short.
  [[nodiscard]] const Row* top() const {
    const std::size_t index = std::max<std::size_t>(header_records_, 1) - 1;
    return index < rows_.size() ? &rows_[index] : nullptr;
  }
  [[nodiscard]] std::span<const Row> body() const {
    return std::span(rows_).subspan(std::min(header_records_, rows_.size()));
  }

  [[nodiscard]] bool fits() const {
    const auto [splits, alike, width] = plausibility();
    return splits && 2 * alike >= std::ssize(body());
  }

  // The right separator splits the top row, and gives the other rows as many cells. If several do,
  // the commas are likely to be within cells, as decimal marks are.
  [[nodiscard]] std::tuple<bool, std::ptrdiff_t, std::size_t> plausibility() const {
    const std::size_t width = top() ? top()->cells.size() : 0;
    const auto alike = std::count_if(body().begin(), body().end(),
                                     [&](const Row& row) { return row.cells.size() == width; });
    return {width > 1, alike,
            syntax_.separator == '\t' || syntax_.separator == ';' ? SIZE_MAX : width};
  }

 private:
  FieldSyntax syntax_;
  std::size_t header_records_;
  std::vector<Row> rows_;
  bool ends_in_crlf_ = false;
};

bool has_names(const std::vector<ColumnSpec>& columns) {
  return !std::all_of(columns.begin(), columns.end(), std::mem_fn(&ColumnSpec::is_numbered));
}

// The row of the body that looks more like the header than the one that was taken for it.
const Row* truer_header(const Sample& sample, const std::vector<ColumnSpec>& columns) {
  const auto holds_names = [&](const Row& row) {
    return std::all_of(columns.begin(), columns.end(), [&](const ColumnSpec& spec) {
      return spec.is_numbered() || !find_name(row.cells, spec.column).empty();
    });
  };
  const std::span<const Row> body = sample.body();
  if (!holds_names(*sample.top())) {
    const auto found = std::find_if(body.begin(), body.end(), holds_names);
    return found == body.end() ? nullptr : &*found;
  }
  if (has_names(columns)) return nullptr;
  // With no name to go by, a title is a lone first cell, or is narrower than the rows below it.
  const Row& top = *sample.top();
  const bool is_lone = top.filled() == 1 && !trim(top.cells[0]).empty();
  const auto is_wide = [&](const Row& row) {
    return row.filled() > (is_lone ? 1 : top.cells.size());
  };
  const auto found = std::find_if(body.begin(), body.end(), is_wide);
  const auto filled = std::count_if(body.begin(), body.end(), std::mem_fn(&Row::filled));
  const auto wide = std::count_if(found, body.end(), is_wide);
  return wide > 1 && 3 * wide >= 2 * filled ? &*found : nullptr;
}

void refuse_title(const Sample& sample, const std::string& name, const TableHints& hints) {
  const Row* const header = truer_header(sample, hints.columns);
  if (header == nullptr) return;
  const std::string line = std::to_string(header - sample.rows().data() + 1);
  const std::string taken = std::to_string(sample.header_records());
  const bool may_insist = !hints.header_records && !has_names(hints.columns);
  throw Error(ErrorCode::bad_input,
              name + ", line " + taken + ": " + in_quotes(sample.top()->cells[0]) +
                  " looks like a title above the header; add --header=" + line +
                  " to take the names from line " + line +
                  (may_insist ? ", or --header=" + taken + " if it is the header" : ""));
}

// Without --csv quotes mean nothing, and a spreadsheet's cell with a line break would be torn in
// two.
void refuse_torn_cell(const Sample& sample, const std::string& name) {
  for (const Row& row : sample.rows()) {
    const std::string_view last = row.cells.empty() ? "" : std::string_view(row.cells.back());
    if (!last.starts_with('"') || std::count(last.begin(), last.end(), '"') % 2 == 0) continue;
    throw Error(
        ErrorCode::bad_input,
        name + ", line " + std::to_string(&row - sample.rows().data() + 1) + ": the cell " +
            in_quotes(last) +
            " seems to go on in the next line; add --csv if so, or -t tab if quotes mean nothing");
  }
}

// Without names to check against, a mistaken separator would leave every key empty.
void refuse_absent_column(const Sample& sample, const std::string& name, const TableHints& hints) {
  std::size_t width = 0;
  for (const Row& row : sample.rows())
    width = std::max(width, row.filled() > 0 ? row.cells.size() : 0);
  for (const ColumnSpec& spec : hints.columns) {
    std::string_view digits = spec.column;
    if (width == 0 || !spec.is_numbered() || take_count(digits) <= width) continue;
    throw Error(ErrorCode::invalid_argument,
                "there is no column " + in_quotes(spec.column) + ": the first rows of " + name +
                    " have only " + std::to_string(width) + "; name the separator with -t" +
                    (hints.csv ? "" : ", or add --csv"));
  }
}

}  // namespace

TableLayout detect_table(std::string_view start, const std::string& name, const TableHints& hints,
                         const LocalePointer& locale) {
  refuse_wide_text(start, name, hints.terminator != '\0');
  consume(start, kByteOrderMark);
  const char terminator =
      hints.terminator == '\n' && find_line_end(start) == '\r' ? '\r' : hints.terminator;
  std::size_t header_records =
      hints.header_records.value_or(hints.csv || has_names(hints.columns) ? 1 : 0);

  std::vector<std::optional<char>> separators = {'\t', ';', '|', ','};
  if (!hints.csv)
    separators = {start.find('\t') == std::string_view::npos ? std::nullopt : std::optional('\t')};
  // Excel reads, and some programs write, a first line that names the separator.
  if (hints.csv && start.size() > 5 && equal_ignoring_case(start.substr(0, 4), "sep=") &&
      (start[5] == '\r' || start[5] == '\n')) {
    separators = {start[4]};
    if (header_records < 2) ++header_records;
  }
  if (hints.separator) separators = {hints.separator};

  std::vector<Sample> samples;
  samples.reserve(separators.size());
  for (const std::optional<char> separator : separators) {
    samples.emplace_back(start, terminator, FieldSyntax{separator, hints.csv}, header_records,
                         locale);
  }
  const Sample& best = *std::max_element(
      samples.begin(), samples.end(),
      [](const Sample& a, const Sample& b) { return a.plausibility() < b.plausibility(); });

  TableLayout layout{{{terminator, 0, hints.csv ? best.syntax().separator : std::nullopt},
                      best.header_records(),
                      true,
                      best.ends_in_crlf()},
                     best.syntax()};
  if (!hints.csv && !hints.separator && best.syntax().separator) refuse_torn_cell(best, name);
  if (header_records == 0) refuse_absent_column(best, name, hints);
  if (header_records == 0 || best.top() == nullptr) return layout;
  layout.names = best.top()->cells;
  // A title can hide the separator too, so each is tried unless the best one fits the rows.
  const bool looks_for_title = has_names(hints.columns) || !hints.header_records;
  for (const Sample& sample : samples) {
    if (looks_for_title && sample.top() && (&sample == &best || !best.fits())) {
      refuse_title(sample, name, hints);
    }
  }
  return layout;
}

}  // namespace spillway
