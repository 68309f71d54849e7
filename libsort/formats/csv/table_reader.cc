#include "libsort/formats/csv/table_reader.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/keys/cell_types.h"
#include "libsort/records/row_index.h"

namespace spillway {
namespace {

struct TableReading {
  Table table;
  RecordFraming framing;
  RowRules rules;
  WantedCells wanted;
  LocalePointer locale;
};

class TableReader final : public CellReader {
 public:
  explicit TableReader(std::shared_ptr<const TableReading> reading)
      : CellReader(reading->wanted.ranges.size() + reading->wanted.keys.size()),
        reading_(std::move(reading)),
        table_(reading_->table),
        dialect_(table_.dialect),
        index_(dialect_),
        gnu_fields_(dialect_.separator, reading_->locale) {}

  Extent read(std::string_view records, std::size_t most) override {
    arena_.clear();
    const Extent extent = index_rows(records, most);
    if (!is_typed_) check_rows();
    std::size_t column = 0;
    for (const FieldRange range : reading_->wanted.ranges) read_cells(range, cells_of(column++));
    for (const KeySpec& key : reading_->wanted.keys) read_keys(key, cells_of(column++));
    return extent;
  }

  bool is_blank(std::size_t row) override {
    if (is_typed_ || !dialect_.is_empty(rows_[row])) return false;
    for (std::size_t field = 0; !table_.is_padded && field < field_count(row); ++field) {
      if (!cell(row, field).empty()) return false;
    }
    return true;
  }

  [[nodiscard]] std::size_t field_count(std::size_t row) const override {
    return index_.field_count(row);
  }

  std::span<const std::string_view> fields(std::size_t row) override { return index_.fields(row); }

 private:
  Extent index_rows(std::string_view records, std::size_t most) {
    if (reading_->framing.record_start == nullptr) {
      rows_.resize(index_.index(records, most));
      index_.list_rows(rows_);
    } else {
      find_rows(records, most, reading_->framing);
      first_lines_.clear();
      for (const std::string_view row : rows_)
        first_lines_.append(row.substr(0, row.find(dialect_.terminator))) += dialect_.terminator;
      first_lines_.reserve(first_lines_.size() + kSlackBytes);
      rows_.resize(index_.index(first_lines_, rows_.size()));
    }
    return {rows_.size(), static_cast<std::size_t>(rows_.back().end() + 1 - records.data())};
  }

  void read_cells(FieldRange range, std::span<Cell> cells) {
    if (range.first != range.last) {
      for (std::size_t row = 0; row < cells.size(); ++row)
        cells[row].text = joined_cells(row, range);
      return;
    }
    const bool has_separator = dialect_.separator.has_value();
    index_.for_each_field(range.first, cells.size(), [&](std::size_t row, std::string_view field) {
      // Slack follows an empty one.
      const bool is_bare = has_separator && *field.data() != '"' && *field.data() != ' ';
      cells[row].text = is_bare ? field : cell(row, range.first);
    });
    for (std::size_t row = 0; table_.has_empty_strings && row < cells.size(); ++row)
      cells[row].is_empty_string =
          cells[row].text.empty() && index_.field(row, range.first) == "\"\"";
  }

  std::string_view cell(std::size_t row, std::size_t field) {
    const std::string_view written = index_.field(row, field);
    const bool is_line_of_spaces = written.starts_with(' ') && table_.has_several_columns &&
                                   index_.field_count(row) == 1 &&
                                   written.find_first_not_of(' ') == written.npos;
    return is_line_of_spaces ? written.substr(0, 0) : dialect_.value_of(written, arena_);
  }

  // With spaces between them.
  std::string_view joined_cells(std::size_t row, FieldRange range) {
    char* const begin = arena_.reserve(index_.row(row).size());
    char* out = begin;
    for (std::size_t field = range.first; field <= range.last && field < index_.field_count(row);
         ++field) {
      if (field > range.first) *out++ = ' ';
      out = copy_exactly(out, cell(row, field));
    }
    return {begin, out};
  }

  // A key within one field is taken from its cell, and any other from the row as it is written.
  void read_keys(const KeySpec& key, std::span<Cell> cells) {
    const bool is_text = !key.letters.has_any("ghMn") && is_utf8_locale(*reading_->locale);
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const bool is_one = key.start.field == key.end.field;
      const std::string_view first =
          is_one ? cell(row, key.start.field) : index_.field(row, key.start.field);
      const std::string_view last =
          is_one ? first : index_.field(row, std::min(key.end.field, field_count(row)));
      // Offsets count bytes, and may cut a valid character.
      if (is_text) require_utf8({first.begin(), std::max(first.begin(), last.end())});
      const char* const limit = is_one ? first.end() : without_return(rows_[row]).end();
      const char* const begin = gnu_fields_.move_within(first.begin(), limit, key.start);
      const char* const end =
          key.end.offset == 0 ? last.end() : gnu_fields_.move_within(last.begin(), limit, key.end);
      cells[row].text = {begin, std::max(begin, end)};
    }
  }

  void check_rows() {
    const std::vector<std::string>& names = table_.names;
    // In a list of words, the name may be one of them. --header says that it is.
    const bool has_header = table_.header_records > 0 && !names.empty() &&
                            (names.size() > 1 || !table_.header_is_stated);
    const std::string_view first_name = has_header ? trim(names[0]) : "";
    const bool has_width = reading_->rules.most_cells != 0 && dialect_.separator &&
                           reading_->framing.record_start == nullptr;
    const std::size_t most_cells = has_width ? reading_->rules.most_cells : SIZE_MAX;
    const bool may_be_torn = dialect_.separator && !dialect_.quoted && !table_.separator_is_stated;
    const char first_byte = first_name.empty() ? dialect_.separator.value_or(' ') : first_name[0];
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const char first = *rows_[row].data();
      const bool may_be_header = first == first_byte || static_cast<signed char>(first) <= '"';
      if (has_header && may_be_header && starts_like(rows_[row], first_name)) refuse_header(row);
      const std::size_t count = index_.field_count(row);
      if (count > most_cells) refuse_wide_row(row);
      if (may_be_torn && index_.field(row, count - 1).starts_with('"'))
        refuse_torn_cell(index_.field(row, count - 1));
    }
  }

  [[nodiscard]] bool starts_like(std::string_view record, std::string_view name) const {
    consume(record, kByteOrderMark);
    while (consume(record, " ") || consume(record, "\"")) {
    }
    if (name.empty()) return record.empty() || record[0] == dialect_.separator;
    return record.size() >= name.size() && record[0] == name[0] &&
           record[name.size() - 1] == name.back() &&
           record[name.size() / 2] == name[name.size() / 2];
  }

  [[gnu::noinline]] void refuse_header(std::size_t row) {
    const std::vector<std::string>& names = table_.names;
    for (std::size_t field = 0; field < std::max(names.size(), field_count(row)); ++field) {
      std::string_view written = index_.field(row, field);
      if (field == 0) consume(written, kByteOrderMark);
      if (trim(dialect_.value_of(written, arena_)) !=
          (field < names.size() ? trim(names[field]) : ""))
        return;
    }
    std::string_view record = index_.row(row);
    consume(record, kByteOrderMark);
    throw Error(ErrorCode::bad_input,
                "the row " + in_quotes(trim(record)) +
                    " repeats the header; remove it, or name the files in place of joining them" +
                    (names.size() == 1 ? "; add --header if it is data" : ""));
  }

  // An unquoted separator within a cell shifts the cells after it, which nothing else would reveal.
  [[gnu::noinline]] void refuse_wide_row(std::size_t row) const {
    const RowRules& rules = reading_->rules;
    if (dialect_.is_empty({index_.field(row, rules.most_cells).begin(), rows_[row].end()})) return;
    refuse_inner_return(dialect_, rows_[row]);
    throw Error(ErrorCode::bad_input,
                "the row " + in_quotes(trim(rows_[row])) + " has more cells than the table's " +
                    std::to_string(rules.most_cells) +
                    "; put quotes around cells that hold the separator" +
                    (rules.is_firm ? "" : ", or add --ragged to count cells from the left"));
  }

  // Without --csv quotes mean nothing, and a spreadsheet's cell with a line break is two rows.
  [[gnu::noinline]] static void refuse_torn_cell(std::string_view last) {
    if (std::ranges::count(last, '"') % 2 == 0) return;
    throw Error(ErrorCode::bad_input,
                "the cell " + in_quotes(trim(last)) +
                    " seems to go on in the next line; add --csv if so, or -t tab if quotes mean "
                    "nothing");
  }

  const std::shared_ptr<const TableReading> reading_;
  const Table& table_;
  const Dialect dialect_;
  const bool is_typed_ = table_.is_typed();
  RowIndex index_;
  const Fields gnu_fields_;
  Arena arena_;
  std::string first_lines_;
};

}  // namespace

CellReaderFactory table_readers(const Table& table, const RecordFraming& framing,
                                const RowRules& rules, WantedCells wanted,
                                const LocalePointer& locale) {
  auto reading = std::make_shared<const TableReading>(
      TableReading{table, framing, rules, std::move(wanted), locale});
  return [reading = std::move(reading)] { return std::make_unique<TableReader>(reading); };
}

void refuse_inner_return(const Dialect& dialect, std::string_view record) {
  for (const std::string_view field : dialect.fields(record)) {
    const bool is_within_quotes = dialect.is_quoted(field) && !dialect.outruns_quotes(field);
    if (is_within_quotes || trim(field).find('\r') == std::string_view::npos) continue;
    throw Error(ErrorCode::bad_input,
                "the carriage return in " + in_quotes(trim(record)) +
                    " is a line end unlike the others; save the file with one kind of line end");
  }
}

}  // namespace spillway
