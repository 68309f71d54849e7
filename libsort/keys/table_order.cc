#include "libsort/keys/table_order.h"

#include <set>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

using Type = ColumnSpec::Type;
using Columns = std::vector<std::unique_ptr<Column>>;

// Orders the cells of one column.
struct CellOrder {
  std::shared_ptr<const KeyType> type;
  bool is_text = true;
  bool keeps_spaces = true;
  bool descending = false;

  // Empty if the cell has no value.
  [[nodiscard]] std::string_view value(std::string_view cell) const {
    const std::string_view trimmed = trim(cell);
    if (!is_text) return is_missing(trimmed) ? std::string_view() : trimmed;
    return keeps_spaces && !trimmed.empty() ? cell : trimmed;
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const {
    a = value(a);
    b = value(b);
    if (a.empty() || b.empty()) return three_way(a.empty(), b.empty());
    return descending ? type->compare(b, a) : type->compare(a, b);
  }
};

class CellColumn final : public Column {
 public:
  CellColumn(const Table& table, std::size_t field, std::string label, CellOrder order,
             const LocalePointer& locale)
      : fields_(table.syntax, locale),
        field_(field),
        label_(std::move(label)),
        order_(std::move(order)),
        header_records_(table.header_records) {
    if (order_.is_text || table.rows.empty()) return;
    Scratch scratch;
    const std::string_view cell = fields_.cell(table.rows[0], field, scratch);
    if (std::none_of(cell.begin(), cell.end(), is_digit)) possible_header_ = table.rows[0];
  }

  Word* encode(std::string_view record, Word* out) const override {
    Scratch scratch;
    const std::string_view text = order_.value(fields_.cell(record, field_, scratch));
    if (text.empty()) {
      *out = kWordMask;  // No word is greater. It is inexact, so compare() sees any that is equal.
      return out + 1;
    }
    try {
      Word* const end = order_.type->encode(text, out);
      if (order_.descending) complement(out, end);
      return end;
    } catch (const Error& error) {
      throw Error(error.code(), label_ + ": " + error.what() + header_hint(record));
    }
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    Scratch scratch_a;
    Scratch scratch_b;
    return order_.compare(fields_.cell(a, field_, scratch_a), fields_.cell(b, field_, scratch_b));
  }

 private:
  [[nodiscard]] std::string header_hint(std::string_view record) const {
    if (record != possible_header_) return "";
    return "; if the row belongs to the header, add --header=" +
           std::to_string(header_records_ + 1);
  }

  Fields fields_;
  std::size_t field_;
  std::string label_;
  CellOrder order_;
  std::size_t header_records_;
  std::string possible_header_;  // The first row, if this cell of it is a word.
};

// Every cell in turn, by the comparator alone. It ends an order by whole rows, so that only rows
// which tie in their first few cells pay for their width.
class AllCells final : public Column {
 public:
  AllCells(Fields fields, CellOrder order, bool is_utf8)
      : fields_(std::move(fields)), order_(std::move(order)), is_utf8_(is_utf8) {}

  Word* encode(std::string_view record, Word* out) const override {
    if (is_utf8_) require_utf8(record);
    *out = kWordMask;
    return out + 1;
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    if (a == b) return 0;
    Fields::Cursor cursor_a(fields_, a);
    Fields::Cursor cursor_b(fields_, b);
    Scratch scratch_a;
    Scratch scratch_b;
    for (;;) {
      const std::optional<std::string_view> x = cursor_a.next();
      const std::optional<std::string_view> y = cursor_b.next();
      if (!x && !y) return 0;
      if (x == y) continue;
      const int sign = order_.compare(x ? fields_.value_of(*x, scratch_a) : "",
                                      y ? fields_.value_of(*y, scratch_b) : "");
      if (sign != 0) return sign;
    }
  }

 private:
  Fields fields_;
  CellOrder order_;
  bool is_utf8_;
};

class TableCompiler {
 public:
  TableCompiler(const TableOrdering& ordering, const LineOrdering& lines, const Table& table)
      : ordering_(ordering), lines_(lines), table_(table), fields_(table.syntax, lines.locale) {
    // A header that is narrower than all the first rows does not say how wide a row may be.
    const bool header_fits = table.least_cells <= table.names.size();
    if (header_fits || (!table.names.empty() && table.least_cells == table.most_cells)) {
      rules_.most_cells = std::max(table.names.size(), table.least_cells);
    }
    rules_.warn = ordering.warn;
  }

  Order compile() {
    if (!ordering_.columns.empty()) return by_columns();
    return lines_.effective_keys().empty() ? by_all_cells() : by_keys();
  }

 private:
  Order by_columns() {
    Columns columns;
    for (const ColumnSpec& spec : ordering_.columns) columns.push_back(make_column(spec));
    return stable_order(std::move(columns));
  }

  Order by_all_cells() {
    const CellOrder order = cell_order({.descending = lines_.global_letters.has('r')}, 0);
    const std::size_t cells = telling_cells();
    Columns columns;
    for (std::size_t field = 0; field < cells; ++field) {
      columns.push_back(
          std::make_unique<CellColumn>(table_, field, label(field, field), order, lines_.locale));
    }
    columns.push_back(std::make_unique<AllCells>(fields_, order, is_utf8_locale(*lines_.locale)));
    rules_.most_cells = 0;  // No key can move.
    return stable_order(std::move(columns));
  }

  // How many cells it takes to tell the first rows apart. Only speed depends on it.
  [[nodiscard]] std::size_t telling_cells() const {
    constexpr std::size_t kMostCells = 8;
    constexpr std::size_t kMostRows = 2000;
    const std::size_t most = std::min(kMostCells, table_.most_cells);
    std::vector<std::string> starts(std::min(kMostRows, table_.rows.size()));
    Scratch scratch;
    for (std::size_t field = 0; field < most; ++field) {
      for (std::size_t row = 0; row < starts.size(); ++row) {
        starts[row].append(fields_.cell(table_.rows[row], field, scratch)) += '\n';
      }
      if (std::set<std::string_view>(starts.begin(), starts.end()).size() == starts.size())
        return field + 1;
    }
    return most;
  }

  // GNU sort's keys. Letters without a key apply to each cell.
  Order by_keys() {
    constexpr std::size_t kMostCellKeys = 16;
    LineOrdering lines = lines_;
    lines.syntax = table_.syntax;
    if (lines.keys.empty()) {
      const std::size_t cells =
          std::min(kMostCellKeys, std::max(table_.most_cells, table_.names.size()));
      for (std::size_t field = 0; field < cells; ++field) {
        lines.keys.push_back({.start = {.field = field}, .end = {.field = field}});
      }
      lines.keys.push_back({.start = {.field = cells}});
    }
    for (KeySpec key : lines.effective_keys()) {
      if (key.letters.has_any("ghMn") || !is_utf8_locale(*lines.locale)) continue;
      key.start.offset = key.end.offset = 0;  // They count bytes, and may cut a valid character.
      rules_.utf8_keys.push_back(key);
    }
    rules_.most_cells = 0;
    return spillway::compile(lines, std::bind_front(&TableCompiler::checked, this));
  }

  std::unique_ptr<Column> checked(std::unique_ptr<Column> column) {
    return with_row_check(std::move(column), table_, rules_, lines_.locale);
  }

  Order stable_order(Columns columns) {
    columns[0] = checked(std::move(columns[0]));
    return {std::move(columns), {Tail::Extent::none}};
  }

  std::unique_ptr<Column> make_column(const ColumnSpec& spec) {
    // A number beyond the last column may be a name, such as a year.
    const std::size_t number = spec.number();
    const bool is_position =
        number >= 1 &&
        (table_.names.empty() || number <= table_.names.size() ||
         (number <= table_.most_cells && find_name(table_.names, spec.column).empty()));
    const std::size_t name = is_position ? number - 1 : find_named_column(spec, table_.names);
    const std::size_t field = name + (!is_position && has_row_names(spec, name) ? 1 : 0);
    if (!is_position && rules_.named_field == 0) rules_.named_field = field;
    return std::make_unique<CellColumn>(table_, field, label(field, name), cell_order(spec, field),
                                        lines_.locale);
  }

  [[nodiscard]] std::string label(std::size_t field, std::size_t name) const {
    std::string number = "column " + std::to_string(field + 1);
    if (name >= table_.names.size()) return number;
    return number + " (" + in_quotes(trim(table_.names[name])) + ")";
  }

  // A header that is one cell short lacks the last name, or the first: R writes none above the
  // names of its rows, which all differ.
  [[nodiscard]] bool has_row_names(const ColumnSpec& spec, std::size_t name) const {
    if (table_.most_cells != table_.names.size() + 1) return false;
    std::set<std::string> row_names;
    for (const std::string_view row : table_.rows) {
      std::vector<std::string> cells = fields_.cells(row);
      if (cells.size() < table_.most_cells || !row_names.insert(std::move(cells[0])).second)
        return false;
    }
    const bool fits_right = fits(spec, name + 1);
    if (!fits_right || !fits(spec, name)) return fits_right;
    throw Error(ErrorCode::invalid_argument,
                "the header has one name fewer than the rows have cells; use --by " +
                    std::to_string(name + 2) + " for " + in_quotes(spec.column) +
                    " if the first cell names its row, as R writes it, or --by " +
                    std::to_string(name + 1) + " if the last column has no name");
  }

  // Whether the first rows have values of the column's type in that field.
  [[nodiscard]] bool fits(const ColumnSpec& spec, std::size_t field) const {
    if (spec.type == Type::text) return true;
    const std::shared_ptr<const KeyType> type = make_type(spec.type, field);
    const std::vector<std::string> cells = sample(field).cells;
    return std::any_of(cells.begin(), cells.end(), [&](const std::string& cell) {
      try {
        return type->compare(cell, cell) == 0;
      } catch (const Error&) {
        return false;
      }
    });
  }

  [[nodiscard]] CellOrder cell_order(const ColumnSpec& spec, std::size_t field) const {
    return {make_type(spec.type, field), spec.type == Type::text, !table_.is_padded,
            spec.descending};
  }

  [[nodiscard]] std::unique_ptr<KeyType> make_type(Type type, std::size_t field) const {
    const NumberHints hints{ordering_.decimal_mark, comma_is_likely_};
    if (type == Type::number) return make_number_type(hints, sample(field));
    if (type == Type::size) return make_size_type(hints, sample(field));
    if (type == Type::date)
      return make_date_type(ordering_.date_format, lines_.locale, sample(field));
    if (type == Type::version) return make_version_type();
    return make_cell_text_type(lines_.locale);
  }

  // Spreadsheets separate with semicolons where the comma is the decimal mark. Otherwise any
  // column may show it.
  [[nodiscard]] bool comma_is_likely() const {
    constexpr std::size_t kMostRows = 200;
    if (table_.syntax.separator == ';') return true;
    Scratch scratch;
    for (std::size_t row = 0; row < std::min(kMostRows, table_.rows.size()); ++row) {
      for (Fields::Cursor cursor(fields_, table_.rows[row]); const auto field = cursor.next();) {
        if (has_decimal_comma(trim(fields_.value_of(*field, scratch)))) return true;
      }
    }
    return false;
  }

  [[nodiscard]] CellSample sample(std::size_t field) const {
    CellSample sample{.is_whole = table_.has_no_other_rows};
    Scratch scratch;
    for (const std::string_view row : table_.rows) {
      const std::string_view cell = trim(fields_.cell(row, field, scratch));
      if (!is_missing(cell)) sample.cells.emplace_back(cell);
    }
    return sample;
  }

  const TableOrdering& ordering_;
  const LineOrdering& lines_;
  const Table& table_;
  const Fields fields_;
  const bool comma_is_likely_ = comma_is_likely();
  RowRules rules_;
};

}  // namespace

Order compile(const TableOrdering& ordering, const LineOrdering& lines, const Table& table) {
  return TableCompiler(ordering, lines, table).compile();
}

}  // namespace spillway
