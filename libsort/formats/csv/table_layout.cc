#include "libsort/formats/csv/table_layout.h"

#include <map>

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/formats/csv/table_header.h"
#include "libsort/formats/csv/table_reader.h"

namespace spillway {
namespace {

// The preview grows until it has a few rows. Past the second size, the names alone will do.
constexpr std::size_t kRowsWanted = 8;
constexpr std::size_t kAmplePreviewBytes = 2 * kMiB;

// The table as one separator would have it.
struct Candidate {
  TableSample sample;
  TableHeader header;
  bool is_list_of_words = false;

  [[nodiscard]] const Dialect& dialect() const { return sample.dialect(); }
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
  [[nodiscard]] std::size_t top_cells() const { return top() != nullptr ? top()->cells : 0; }

  [[nodiscard]] std::size_t most_cells() const {
    std::size_t most = 0;
    for (const SampleRow& row : sample.rows()) most = std::max(most, row.cells);
    return most;
  }
};

// Whether each comma in the first rows may be the decimal mark of a cell of `other`.
bool has_only_decimal_commas(const Candidate& other) {
  for (std::size_t row = 0; row < other.sample.rows().size(); ++row) {
    for (const std::string& cell : other.sample.cells(row)) {
      const std::size_t at = cell.find(',');
      if (at != cell.npos &&
          (at == 0 || at != cell.rfind(',') || !is_digit(cell[at - 1]) || !is_digit(cell[at + 1])))
        return false;
    }
  }
  return true;
}

// Of the candidates for CSV, those stay that meet each demand in turn, unless none does.
void narrow_down(std::vector<Candidate>& candidates, const TableHints& hints) {
  const auto demand = [&](auto test) {
    if (std::ranges::any_of(candidates, test)) std::erase_if(candidates, std::not_fn(test));
  };
  const auto lacks_comma = [](const Candidate& it) { return it.dialect().separator != ','; };
  const auto rows_unlike_top = [](const Candidate& it) {
    return static_cast<std::size_t>(std::ranges::count_if(
        it.body(), [&](const SampleRow& row) { return row.cells != it.top_cells(); }));
  };
  if (hints.decimal_comma && has_only_decimal_commas(candidates[0])) demand(lacks_comma);
  demand([&](const Candidate& it) {
    return (it.header.has_names_asked_for || it.header.rival) &&
           std::ranges::all_of(hints.columns, [&](const ColumnSpec& spec) {
             return spec.numbers().second <= it.most_cells();
           });
  });
  // A header of one name stands over one column, whatever its cells hold.
  demand([&](const Candidate& it) {
    return it.top_cells() > 1 && (!it.header.rival || rows_unlike_top(it) == 0);
  });
  demand([&](const Candidate& it) { return 2 * rows_unlike_top(it) <= it.body().size(); });
  demand([&](const Candidate& it) { return rows_unlike_top(it) == 0; });
  demand([&](const Candidate& it) { return lacks_comma(it) && has_only_decimal_commas(it); });
}

std::string separator_word(const Candidate& candidate) {
  const char separator = candidate.dialect().separator.value_or(' ');
  return separator == '\t' ? "tab" : in_quotes({&separator, 1});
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
  LayoutFinder(Preview preview, const TableHints& hints)
      : preview_(preview), hints_(hints), terminator_(hints.terminator) {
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

  // Several only if the user has to choose.
  [[nodiscard]] std::vector<Candidate> fitting() const {
    if (separators_.empty()) return {tabs_or_blanks()};
    std::vector<Candidate> candidates;
    candidates.reserve(separators_.size());
    for (const std::optional<char> separator : separators_)
      candidates.push_back(candidate(separator));
    narrow_down(candidates, hints_);
    if (candidates[0].top_cells() <= 1) candidates.erase(candidates.begin() + 1, candidates.end());
    return candidates;
  }

 private:
  // A tab in a few rows is part of a cell, as in the message of a log.
  [[nodiscard]] Candidate tabs_or_blanks() const {
    Candidate tabs = candidate('\t');
    if (tabs.sample.width() > 1 || (tabs.header.names && tabs.top_cells() > 1)) return tabs;
    Candidate blanks = candidate(std::nullopt);
    const auto is_first = [](const ColumnSpec& spec) { return !spec.is_numbered(); };
    if (!blanks.header.names || blanks.top_cells() > 1 ||
        !std::ranges::all_of(hints_.columns, is_first))
      return blanks;
    // A header of one name stands over one column, whose cells may have spaces.
    tabs.is_list_of_words = blanks.most_cells() == 1;
    return tabs;
  }

  // Backslashes are escapes only if that accounts for quotes that RFC 4180 does not.
  [[nodiscard]] Candidate candidate(std::optional<char> separator) const {
    const auto cut = [&](bool backslashes) {
      return TableSample(preview_, {terminator_, separator, hints_.csv, backslashes},
                         header_hints_.records.value_or(0));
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

Candidate preview_rows(RecordReader& reader, const TableHints& hints, Pages& first_lines) {
  for (std::size_t bytes = kPreviewBytes;; bytes *= 2) {
    // The cut makes the layout the same however the input arrives.
    const std::string_view start = reader.preview(bytes + 1);
    Preview preview{start.substr(0, bytes), start.size() <= bytes};
    refuse_wide_text(preview.text, reader.input_name(), hints.terminator != '\0');
    consume(preview.text, kByteOrderMark);
    if (preview.is_whole && preview.text.ends_with(kEndOfFileMark)) preview.text.remove_suffix(1);
    if (const std::string_view rows = reader.without_footer(preview.text);
        preview.is_whole && !rows.empty())
      preview.text = rows;
    if (hints.record_start != nullptr)
      preview.text = keep_first_lines(preview.text, hints, first_lines);
    std::vector<Candidate> fitting = LayoutFinder(preview, hints).fitting();
    Candidate& best = fitting[0];
    const bool has_enough =
        best.body().size() >= kRowsWanted ||
        (bytes >= kAmplePreviewBytes && best.top() != nullptr && best.header.has_names_asked_for);
    if (!has_enough && !preview.is_whole && bytes < kMaxHeaderBytes) continue;
    if (fitting.size() == 1) return std::move(best);
    throw Error(ErrorCode::bad_input, "the first rows of " + reader.input_name() +
                                          " fit more than one separator; add -t " +
                                          separator_word(best) + " or -t " +
                                          separator_word(fitting[1]));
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
      refuse_inner_return(best.dialect(), row.text);
    } catch (const Error& error) {
      throw error.with_prefix(name + ", line " + std::to_string(row.number) + ": ");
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

// The names in a row of CSV, which is one cell without --csv.
void refuse_unsplit_names(const Candidate& best, const std::string& name, const TableHints& hints) {
  if (hints.csv || best.header.has_names_asked_for) return;
  const TableHints as_csv{.csv = true,
                          .terminator = hints.terminator,
                          .header_records = hints.header_records,
                          .columns = hints.columns};
  const Candidate other = LayoutFinder(best.sample.preview(), as_csv).fitting()[0];
  if (!other.header.has_names_asked_for) return;
  throw Error(ErrorCode::invalid_argument, "the columns of " + name + " seem to be separated by " +
                                               separator_word(other) +
                                               "; add --csv, or name the separator with -t");
}

bool has_space_after_each_separator(const Dialect& dialect, std::string_view record) {
  const std::vector<std::string_view> fields = dialect.fields(record);
  return fields.size() > 1 && dialect.separator && record.find(' ') != record.npos &&
         std::all_of(fields.begin() + 1, fields.end(), [](std::string_view field) {
           return field.empty() || field.starts_with(' ');
         });
}

Table describe(const Candidate& best, const TableHints& hints) {
  const Dialect& dialect = best.dialect();
  Table table{.dialect = dialect,
              .separator_is_stated = hints.separator.has_value(),
              .has_several_columns = best.most_cells() > 1,
              .is_list_of_words = best.is_list_of_words,
              .header_records = best.header.records,
              .header_is_stated = hints.header_records.has_value()};
  table.ends_in_crlf = best.top() != nullptr && best.top()->text.ends_with('\r');

  table.is_padded =
      best.top() != nullptr && has_space_after_each_separator(dialect, best.top()->text);
  std::map<std::size_t, std::size_t> rows_by_cells;
  for (const SampleRow& row : best.body()) {
    if (++rows_by_cells[row.cells] > rows_by_cells[table.usual_cells])
      table.usual_cells = row.cells;
    table.least_cells =
        table.most_cells == 0 ? row.extent : std::min(table.least_cells, row.extent);
    table.most_cells = std::max(table.most_cells, row.extent);
    table.is_padded =
        table.is_padded && (row.cells == 1 || has_space_after_each_separator(dialect, row.text));
  }
  table.is_padded |= best.is_list_of_words;
  if (!best.header.names) return table;
  table.names = best.sample.cells(*best.header.names);
  table.names_row = best.sample.rows()[*best.header.names].text;
  table.names_row.append(kSlackBytes, '\0');
  // Where blanks separate, the # of a header in a comment is no name.
  if (!dialect.separator && table.names[0] == "#" && table.names.size() > table.most_cells) {
    table.names.erase(table.names.begin());
  }
  return table;
}

}  // namespace

TableLayout detect_table(RecordReader& reader, const TableHints& hints, InputFormat& format) {
  Pages first_lines;
  const Candidate best = preview_rows(reader, hints, first_lines);
  const std::string& name = reader.input_name();
  refuse_mixed_line_ends(best, name);
  refuse_unsplit_names(best, name, hints);
  refuse_rival_header(best, name, hints);
  if (!best.header.names) refuse_absent_column(best, name, hints);
  format.framing = best.sample.framing();
  format.framing.record_start = hints.record_start;
  format.header_records = best.header.records;
  format.is_table = true;
  Table table = describe(best, hints);
  format.ends_in_crlf = table.ends_in_crlf;
  format.row_cells = best.sample.width();
  TableLayout layout{std::move(table), best.sample.body(best.header.records),
                     std::move(first_lines)};
  if (const std::optional<std::size_t> row = best.header.doubtful) {
    const SampleRow& doubtful = best.sample.rows()[*row];
    layout.doubt = {doubtful.number, std::string(trim(doubtful.text)), best.sample.cells(*row),
                    doubtful.is_comment || doubtful.text.starts_with('#') ||
                        best.sample.kind(*row) != RowKind::labels,
                    best.header.doubtful_lacks_name};
  }
  return layout;
}

}  // namespace spillway
