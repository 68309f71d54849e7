#include "libsort/formats/csv/table_layout.h"

#include <map>

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/formats/csv/table_header.h"
#include "libsort/keys/row_check.h"

namespace spillway {
namespace {

// The preview grows until it has a few rows. Past the second size, the names alone will do.
constexpr std::size_t kRowsWanted = 8;
constexpr std::size_t kAmplePreviewBytes = 2 * kMiB;

// The table as one separator would have it.
struct Candidate {
  TableSample sample;
  TableHeader header;

  [[nodiscard]] const FieldSyntax& syntax() const { return sample.fields().syntax(); }
  [[nodiscard]] std::vector<SampleRow> body() const {
    std::vector<SampleRow> rows = sample.rows();
    std::erase_if(
        rows, [&](const SampleRow& row) { return row.number <= header.records || row.is_comment; });
    return rows;
  }
  // The row with the names, or else the first. Null if the input is too short.
  [[nodiscard]] const SampleRow* top() const {
    const std::vector<SampleRow>& rows = sample.rows();
    if (header.names) return &rows[header.rival.value_or(*header.names)];
    const auto first = std::find_if(rows.begin(), rows.end(), [&](const SampleRow& row) {
      return row.number > header.records;
    });
    return first == rows.end() ? nullptr : &*first;
  }
  [[nodiscard]] std::size_t most_cells() const {
    std::size_t most = 0;
    for (const SampleRow& row : sample.rows()) most = std::max(most, row.cells);
    return most;
  }
};

// Whether each comma in the first rows may be the decimal mark of a row's only cell.
bool has_only_decimal_commas(const Candidate& candidate) {
  const std::vector<SampleRow>& rows = candidate.sample.rows();
  return std::all_of(rows.begin(), rows.end(), [](const SampleRow& row) {
    const std::size_t at = row.text.find(',');
    return at == std::string_view::npos ||
           (at > 0 && at + 1 < row.text.size() && at == row.text.rfind(',') &&
            is_digit(row.text[at - 1]) && is_digit(row.text[at + 1]));
  });
}

// The right separator shows the columns that are asked for, splits the top row, and gives the other
// rows as many cells. If several do, the commas are likely to be within cells, as decimal marks
// are.
auto plausibility(const Candidate& candidate, const TableHints& hints) {
  const std::optional<char> separator = candidate.syntax().separator;
  const bool is_ruled_out =
      hints.decimal_comma && separator == ',' && has_only_decimal_commas(candidate);
  const bool has_columns =
      (candidate.header.has_names_asked_for || candidate.header.rival) &&
      std::all_of(hints.columns.begin(), hints.columns.end(), [&](const ColumnSpec& spec) {
        return spec.numbers().second <= candidate.most_cells();
      });
  const std::size_t cells = candidate.top() != nullptr ? candidate.top()->cells : 0;
  const std::vector<SampleRow> body = candidate.body();
  const auto alike = std::count_if(body.begin(), body.end(),
                                   [&](const SampleRow& row) { return row.cells == cells; });
  const auto unlike = std::ssize(body) - alike;
  // A header of one name stands over one column, whatever its cells hold.
  const bool splits = cells > 1 && (!candidate.header.rival || unlike == 0);
  const bool is_rare_in_cells = separator && (*separator == '\t' || *separator == ';');
  return std::tuple(!is_ruled_out, has_columns, splits, -unlike,
                    is_rare_in_cells ? SIZE_MAX : cells);
}

// A column may be called 18-24.
bool is_name_of_range(const ColumnSpec& spec, std::string_view first_line) {
  const std::size_t at = first_line.find(spec.column);
  const auto parts_cells = [&](std::size_t place) {
    return place >= first_line.size() ||
           std::string_view(" \t\r,;|").find(first_line[place]) != std::string_view::npos;
  };
  const auto [first, last] = spec.numbers();
  return first < last && at != first_line.npos && parts_cells(at - 1) &&
         parts_cells(at + spec.column.size());
}

class LayoutFinder {
 public:
  LayoutFinder(Preview preview, const TableHints& hints, const LocalePointer& locale)
      : preview_(preview), hints_(hints), locale_(locale), terminator_(hints.terminator) {
    const std::string_view text = preview.text;
    if (terminator_ == '\n' && find_line_end(text) == '\r') terminator_ = '\r';
    const bool has_names = std::ranges::any_of(hints.columns, [&](const ColumnSpec& spec) {
      return !spec.is_numbered() || is_name_of_range(spec, text.substr(0, text.find(terminator_)));
    });
    header_hints_ = {hints.header_records, hints.csv || has_names, hints.columns};

    if (hints.csv) {
      separators_ = {'\t', ';', '|', ','};
      // As R writes a table by default.
      if (text.substr(0, text.find(terminator_)).find("\" \"") != text.npos)
        separators_.emplace_back(' ');
    } else {
      separators_ = {text.find('\t') == text.npos ? std::nullopt : std::optional('\t')};
    }
    // Excel reads, and some programs write, a first line that names the separator.
    if (hints.csv && text.size() > 5 && equal_ignoring_case(text.substr(0, 4), "sep=") &&
        (text[5] == '\r' || text[5] == '\n')) {
      separators_ = {text[4]};
      if (const auto stated = hints.header_records; stated && *stated < 2) {
        header_hints_.records = *stated + 1;
      }
    }
    if (hints.separator) separators_ = {hints.separator};
  }

  [[nodiscard]] Candidate best() const {
    Candidate best = candidate(separators_[0]);
    for (const std::optional<char> separator : std::span(separators_).subspan(1)) {
      Candidate next = candidate(separator);
      if (plausibility(best, hints_) < plausibility(next, hints_)) best = std::move(next);
    }
    return best;
  }

 private:
  // Backslashes are escapes only if that accounts for quotes that RFC 4180 does not.
  [[nodiscard]] Candidate candidate(std::optional<char> separator) const {
    const auto cut = [&](bool backslashes) {
      return TableSample(preview_, terminator_, {separator, hints_.csv, backslashes},
                         header_hints_.records.value_or(0), locale_);
    };
    TableSample sample = cut(false);
    if (hints_.csv && preview_.text.find("\\\"") != std::string_view::npos) {
      TableSample escaped = cut(true);
      if (escaped.stray_quotes() < sample.stray_quotes()) sample = std::move(escaped);
    }
    const TableHeader header = find_header(sample, header_hints_);
    return {std::move(sample), header};
  }

  Preview preview_;
  const TableHints& hints_;
  const LocalePointer& locale_;
  char terminator_;
  HeaderHints header_hints_;
  std::vector<std::optional<char>> separators_;
};

// The header, and the lines that start a record.
std::string_view keep_first_lines(std::string_view text, const TableHints& hints, Pages& kept) {
  kept.resize(text.size() + 1);
  char* out = kept.data();
  std::size_t number = 0;
  RecordScanner({hints.terminator}).for_each(text, [&](std::string_view line) {
    if (++number <= hints.header_records ||
        hints.record_start->matches(line.substr(0, line.find('\r')))) {
      out = copy_exactly(out, {line.data(), line.size() + 1});
    }
    return true;
  });
  // The last line may lack its terminator.
  const std::string_view last = text.substr(text.rfind(hints.terminator) + 1);
  return {kept.data(), hints.record_start->matches(last) ? copy_exactly(out, last) : out};
}

Candidate preview_rows(RecordReader& reader, const TableHints& hints, const LocalePointer& locale,
                       Pages& first_lines) {
  for (std::size_t bytes = kPreviewBytes;; bytes *= 2) {
    // The cut makes the layout the same however the input arrives.
    const std::string_view start = reader.preview(bytes + 1);
    Preview preview{start.substr(0, bytes), start.size() <= bytes};
    refuse_wide_text(preview.text, reader.input_name(), hints.terminator != '\0');
    consume(preview.text, kByteOrderMark);
    if (preview.is_whole && preview.text.ends_with(kEndOfFileMark)) preview.text.remove_suffix(1);
    if (hints.record_start != nullptr)
      preview.text = keep_first_lines(preview.text, hints, first_lines);
    Candidate best = LayoutFinder(preview, hints, locale).best();
    const bool has_enough =
        best.body().size() >= kRowsWanted ||
        (bytes >= kAmplePreviewBytes && best.top() != nullptr && best.header.has_names_asked_for);
    if (has_enough || preview.is_whole || bytes >= kMaxHeaderBytes) return best;
  }
}

void refuse_rival_header(const Candidate& best, const std::string& name, const TableHints& hints) {
  if (!best.header.rival || !best.header.names) return;
  const SampleRow& taken = best.sample.rows()[*best.header.names];
  const std::string number = std::to_string(taken.number);
  const std::string rival = std::to_string(best.sample.rows()[*best.header.rival].number);
  const bool may_insist = !hints.header_records && best.header.has_names_asked_for;
  throw Error(ErrorCode::bad_input,
              name + ", line " + number + ": " + in_quotes(trim(taken.text)) +
                  " may be a title above the header; add --header=" + rival +
                  " to take the names from line " + rival +
                  (may_insist ? ", or --header=" + number + " if it is the header" : ""));
}

// Two rows that a CR has joined are too wide, unless one of them is the header.
void refuse_mixed_line_ends(const Candidate& best, const std::string& name) {
  if (best.sample.framing().terminator != '\n') return;
  for (const SampleRow& row : best.sample.rows()) {
    if (row.number > best.header.records && row.extent <= best.sample.width()) continue;
    try {
      refuse_inner_return(best.sample.fields(), row.text);
    } catch (const Error& error) {
      throw error.with_message(name + ", line " + std::to_string(row.number) + ": " + error.what());
    }
  }
}

// Without names to check against, a mistaken separator would leave every key empty.
void refuse_absent_column(const Candidate& best, const std::string& name, const TableHints& hints) {
  const std::size_t width = best.most_cells();
  for (const ColumnSpec& spec : hints.columns) {
    if (width == 0 || spec.numbers().second <= width) continue;
    throw Error(ErrorCode::invalid_argument,
                "there is no column " + in_quotes(spec.column) + ": the first rows of " + name +
                    " have only " + std::to_string(width) + "; name the separator with -t" +
                    (hints.csv ? "" : ", or add --csv"));
  }
}

bool has_space_after_each_separator(const Fields& fields, std::string_view record) {
  Fields::Cursor cursor(fields, record);
  std::size_t padded = 0;
  for (cursor.next(); const auto field = cursor.next(); ++padded) {
    if (!field->empty() && !field->starts_with(' ')) return false;
  }
  return padded > 0 && fields.syntax().separator && record.find(' ') != std::string_view::npos;
}

Table describe(const Candidate& best, const TableHints& hints) {
  Table table{.syntax = best.syntax(),
              .separator_is_stated = hints.separator.has_value(),
              .header_records = best.header.records,
              .header_is_stated = hints.header_records.has_value()};
  table.syntax.has_more_lines = hints.record_start != nullptr;
  table.syntax.has_several_columns = best.most_cells() > 1;
  table.ends_in_crlf = best.top() != nullptr && best.top()->text.ends_with('\r');
  table.has_no_other_rows = best.sample.list_body(best.header.records, table.rows);
  const Fields& fields = best.sample.fields();
  table.is_padded =
      best.top() != nullptr && has_space_after_each_separator(fields, best.top()->text);
  std::map<std::size_t, std::size_t> rows_by_cells;
  for (const SampleRow& row : best.body()) {
    if (++rows_by_cells[row.cells] > rows_by_cells[table.usual_cells])
      table.usual_cells = row.cells;
    table.least_cells =
        table.most_cells == 0 ? row.extent : std::min(table.least_cells, row.extent);
    table.most_cells = std::max(table.most_cells, row.extent);
    table.is_padded =
        table.is_padded && (row.cells == 1 || has_space_after_each_separator(fields, row.text));
  }
  if (!best.header.names) return table;
  table.names = best.sample.cells(*best.header.names);
  table.names_row = best.sample.rows()[*best.header.names].text;
  table.names_row.append(kSlackBytes, '\0');
  // Where blanks separate, the # of a header in a comment is no name.
  if (!table.syntax.separator && table.names[0] == "#" && table.names.size() > table.most_cells) {
    table.names.erase(table.names.begin());
  }
  return table;
}

}  // namespace

TableLayout detect_table(RecordReader& reader, const TableHints& hints, const LocalePointer& locale,
                         InputFormat& format) {
  Pages first_lines;
  const Candidate best = preview_rows(reader, hints, locale, first_lines);
  const std::string& name = reader.input_name();
  refuse_mixed_line_ends(best, name);
  refuse_rival_header(best, name, hints);
  if (!best.header.names) refuse_absent_column(best, name, hints);
  format.framing = best.sample.framing();
  format.framing.record_start = hints.record_start;
  format.header_records = best.header.records;
  format.is_table = true;
  Table table = describe(best, hints);
  format.ends_in_crlf = table.ends_in_crlf;
  format.row_cells = best.sample.width();
  TableLayout layout{std::move(table), std::move(first_lines)};
  if (best.header.doubtful) layout.doubtful_row = best.sample.rows()[*best.header.doubtful];
  return layout;
}

}  // namespace spillway
