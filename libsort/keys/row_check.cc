#include "libsort/keys/row_check.h"

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_types.h"
#include "libsort/keys/separator_scanner.h"

namespace spillway {
namespace {

// The separators outside quotes, or SIZE_MAX if only a walk over the fields can tell.
std::size_t count_separators(std::string_view record, char separator, bool quoted) {
  SeparatorScanner scanner(record, separator, quoted);
  std::size_t count = 0;
  for (std::size_t at = 0; at < record.size(); at += SeparatorScanner::kBlockBytes) {
    count += std::popcount(scanner.scan(at));
  }
  return scanner.has_loose_quote() ? SIZE_MAX : count;
}

class RowChecker {
 public:
  RowChecker(const Table& table, RowRules rules, const LocalePointer& locale)
      : fields_(table.syntax, locale),
        rules_(std::move(rules)),
        separator_(table.syntax.separator.value_or(' ')),
        may_be_torn_(table.syntax.separator && !table.syntax.quoted && !table.separator_is_stated) {
    if (rules_.refuses_wider) rules_.most_cells = table.width();
    if (!table.syntax.separator || table.syntax.has_more_lines) rules_.most_cells = 0;
    // In a list of words, the name may be one of them. --header says that it is.
    if (table.names.size() == 1 && table.header_is_stated) return;
    for (const std::string& name : table.names) names_.emplace_back(trim(name));
  }

  void check(std::string_view record) const {
    if (!names_.empty() && starts_like_header(record)) refuse_header(record);
    if (rules_.most_cells != 0 && may_be_wide(record)) {
      check_width(record);
    }
    if (may_be_torn_ && std::memchr(record.data(), '"', record.size()) != nullptr) {
      refuse_torn_cell(record);
    }
    if (!rules_.utf8_keys.empty()) check_keys(record);
  }

 private:
  [[nodiscard]] bool may_be_wide(std::string_view record) const {
    const FieldSyntax& syntax = fields_.syntax();
    return syntax.backslashes ||
           count_separators(record, separator_, syntax.quoted) >= rules_.most_cells;
  }

  [[nodiscard]] bool starts_like_header(std::string_view record) const {
    consume(record, kByteOrderMark);
    while (consume(record, " ") || consume(record, "\"")) {
    }
    const char first = record.empty() ? separator_ : record[0];
    if (names_[0].empty()) return first == separator_;
    return first == names_[0][0] &&
           (record.size() < 2 || names_[0].size() < 2 || record[1] == names_[0][1]);
  }

  [[gnu::noinline]] void refuse_header(std::string_view record) const {
    consume(record, kByteOrderMark);
    Fields::Cursor cursor(fields_, record);
    Scratch scratch;
    for (const std::string& name : names_) {
      const std::optional<std::string_view> field = cursor.next();
      if ((field ? trim(fields_.value_of(*field, scratch)) : "") != name) return;
    }
    while (const std::optional<std::string_view> field = cursor.next()) {
      if (!trim(*field).empty()) return;
    }
    throw Error(ErrorCode::bad_input,
                "the row " + in_quotes(trim(record)) +
                    " repeats the header; remove it, or name the files in place of joining them" +
                    (names_.size() == 1 ? "; add --header if it is data" : ""));
  }

  // An unquoted separator within a cell shifts the cells after it, which nothing else would reveal.
  [[gnu::noinline]] void check_width(std::string_view record) const {
    if (!fields_.has_more_than(record, rules_.most_cells)) return;
    refuse_inner_return(fields_, record);
    throw Error(ErrorCode::bad_input,
                "the row " + in_quotes(trim(record)) + " has more cells than the table's " +
                    std::to_string(rules_.most_cells) +
                    "; put quotes around cells that hold the separator" +
                    (rules_.refuses_wider ? "" : ", or add --ragged to count cells from the left"));
  }

  // Without --csv quotes mean nothing, and a spreadsheet's cell with a line break is two rows.
  [[gnu::noinline]] void refuse_torn_cell(std::string_view record) const {
    const std::string_view last = record.substr(record.rfind(separator_) + 1);
    if (!last.starts_with('"') || std::count(last.begin(), last.end(), '"') % 2 == 0) return;
    throw Error(ErrorCode::bad_input,
                "the cell " + in_quotes(trim(last)) +
                    " seems to go on in the next line; add --csv if so, or -t tab if quotes mean "
                    "nothing");
  }

  [[gnu::noinline]] void check_keys(std::string_view record) const {
    Scratch scratch;
    for (const KeySpec& key : rules_.utf8_keys) require_utf8(fields_.key(record, key, scratch));
  }

  Fields fields_;
  RowRules rules_;
  std::vector<std::string> names_;
  char separator_;
  bool may_be_torn_;
};

class CheckedColumn final : public Column {
 public:
  CheckedColumn(std::unique_ptr<Column> column, const Table& table, RowRules rules,
                const LocalePointer& locale)
      : column_(std::move(column)), checker_(table, std::move(rules), locale) {}

  Word* encode(std::string_view record, Word* out) const override {
    checker_.check(record);
    return column_->encode(record, out);
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return column_->compare(a, b);
  }

 private:
  std::unique_ptr<Column> column_;
  RowChecker checker_;
};

}  // namespace

void refuse_inner_return(const Fields& fields, std::string_view record) {
  for (Fields::Cursor cursor(fields, record); const auto field = cursor.next();) {
    const bool is_within_quotes = fields.is_quoted(*field) && !fields.outruns_quotes(*field);
    if (is_within_quotes || trim(*field).find('\r') == std::string_view::npos) continue;
    throw Error(ErrorCode::bad_input,
                "the carriage return in " + in_quotes(trim(record)) +
                    " is a line end unlike the others; save the file with one kind of line end");
  }
}

RowCheck make_row_check(const Table& table, RowRules rules, const LocalePointer& locale) {
  return std::bind_front(&RowChecker::check,
                         std::make_shared<RowChecker>(table, std::move(rules), locale));
}

std::unique_ptr<Column> with_row_check(std::unique_ptr<Column> column, const Table& table,
                                       RowRules rules, const LocalePointer& locale) {
  return std::make_unique<CheckedColumn>(std::move(column), table, std::move(rules), locale);
}

}  // namespace spillway
