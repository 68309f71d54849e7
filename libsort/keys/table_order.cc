#include "libsort/keys/table_order.h"

#include <set>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

class CellColumn final : public Column {
 public:
  CellColumn(const Table& table, Fields fields, FieldRange range, CellOrder order)
      : fields_(std::move(fields)),
        range_(range),
        order_(std::move(order)),
        header_records_(table.header_records) {
    if (order_.is_text() || table.rows.empty() || table.syntax.has_more_lines) return;
    Scratch scratch;
    const std::string_view cell = fields_.cell(table.rows[0], range, scratch);
    if (std::none_of(cell.begin(), cell.end(), is_digit)) possible_header_ = table.rows[0];
  }

  Word* encode(std::string_view record, Word* out) const override {
    Scratch scratch;
    try {
      return order_.encode({fields_.cell(record, range_, scratch)}, out);
    } catch (const Error& error) {
      throw error.with_message(error.what() + header_hint(record));
    }
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    Scratch scratch_a;
    Scratch scratch_b;
    return order_.compare({fields_.cell(a, range_, scratch_a)},
                          {fields_.cell(b, range_, scratch_b)});
  }

 private:
  [[nodiscard]] std::string header_hint(std::string_view record) const {
    if (record != possible_header_) return "";
    return "; if the row belongs to the header, add --header=" +
           std::to_string(header_records_ + 1);
  }

  Fields fields_;
  FieldRange range_;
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
      const int sign = order_.compare({x ? fields_.value_of(*x, scratch_a) : ""},
                                      {y ? fields_.value_of(*y, scratch_b) : ""});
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
  TableCompiler(const TableOrdering& ordering, const LineOrdering& lines, const Table& table,
                bool tells_rows_apart)
      : ordering_(ordering),
        lines_(lines),
        table_(table),
        tells_rows_apart_(tells_rows_apart),
        cells_(ordering, table, lines.locale) {
    rules_.refuses_wider = tells_rows_apart && table.syntax.quoted;  // A count follows.
  }

  Order compile() {
    if (!ordering_.columns.empty()) return by_columns();
    return lines_.effective_keys().empty() ? by_all_cells() : by_keys();
  }

 private:
  Order by_columns() {
    Columns columns;
    for (const ColumnSpec& spec : ordering_.columns) {
      const TableColumn column = cells_.find(spec);
      columns.push_back(
          std::make_unique<CellColumn>(table_, fields_, column.fields, cells_.order(spec, column)));
    }
    if (tells_rows_apart_ && table_.syntax.quoted) add_all_cells(columns);
    const bool has_tail = tells_rows_apart_ && !table_.syntax.quoted;
    Order order =
        checked_order(std::move(columns), {has_tail ? Tail::Extent::record : Tail::Extent::none});
    order.set_key_columns(ordering_.group_columns != 0 ? ordering_.group_columns
                                                       : ordering_.columns.size());
    return order;
  }

  Order by_all_cells() {
    Columns columns;
    add_all_cells(columns);
    rules_.most_cells = 0;  // No key can move.
    return checked_order(std::move(columns), {Tail::Extent::none});
  }

  void add_all_cells(Columns& columns) const {
    const CellOrder order = cells_.order({.descending = lines_.global_letters.has('r')}, {});
    const std::size_t cells = telling_cells();
    for (std::size_t field = 0; field < cells; ++field) {
      const TableColumn column = cells_.column_at(field);
      columns.push_back(std::make_unique<CellColumn>(table_, fields_, column.fields,
                                                     order.with_label(column.label)));
    }
    columns.push_back(std::make_unique<AllCells>(fields_, order, is_utf8_locale(*lines_.locale)));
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
    lines.last_resort |= tells_rows_apart_;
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
    if (!ordering_.drops_rows) rules_.most_cells = 0;
    return spillway::compile(lines, std::bind_front(&TableCompiler::checked, this));
  }

  std::unique_ptr<Column> checked(std::unique_ptr<Column> column) {
    return with_row_check(std::move(column), table_, rules_, lines_.locale);
  }

  Order checked_order(Columns columns, const Tail& tail) {
    columns[0] = checked(std::move(columns[0]));
    return {std::move(columns), tail};
  }

  const TableOrdering& ordering_;
  const LineOrdering& lines_;
  const Table& table_;
  const bool tells_rows_apart_;
  TableCells cells_;
  const Fields& fields_ = cells_.fields();
  RowRules& rules_ = cells_.row_rules();
};

}  // namespace

Order compile(const TableOrdering& ordering, const LineOrdering& lines, const Table& table,
              bool tells_rows_apart) {
  return TableCompiler(ordering, lines, table, tells_rows_apart).compile();
}

}  // namespace spillway
