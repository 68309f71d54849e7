#include "libsort/keys/row_check.h"

#include <atomic>

#include "libsort/base/byte_order_mark.h"
#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/cell_types.h"

namespace spillway {
namespace {

// One bit for each byte from an odd quote up to the next.
std::uint64_t within_quotes(std::uint64_t quotes) {
  for (unsigned shift = 1; shift < 64; shift *= 2) quotes ^= quotes << shift;
  return quotes;
}

// The separators outside quotes, or SIZE_MAX if a quote opens in the middle of a field, so that
// only a walk over the fields can tell. Reads into the slack.
std::size_t count_separators(std::string_view record, char separator, bool quoted) {
  constexpr std::size_t kBlockBytes = 64;
  std::size_t count = 0;
  std::uint64_t was_inside = 0;  // All ones or none.
  std::uint64_t may_open = 1;
  for (std::size_t at = 0; at < record.size(); at += kBlockBytes) {
    const std::uint64_t valid = ~std::uint64_t{0} >> minus(kBlockBytes, record.size() - at);
    const auto find = [&](char wanted) {
      return valid & flag_bits<kBlockBytes>(record.data() + at,
                                            [=](Vector bytes) { return bytes == wanted; });
    };
    std::uint64_t separators = find(separator);
    if (quoted) {
      const std::uint64_t quotes = find('"');
      const std::uint64_t inside = within_quotes(quotes) ^ was_inside;
      if ((quotes & inside & ~((separators | quotes) << 1 | may_open)) != 0) return SIZE_MAX;
      may_open = (separators | quotes) >> 63;
      was_inside = 0 - (inside >> 63);
      separators &= ~inside;
    }
    count += std::popcount(separators);
  }
  return count;
}

class RowCheck final : public Column {
 public:
  RowCheck(std::unique_ptr<Column> column, const Table& table, RowRules rules,
           const LocalePointer& locale)
      : column_(std::move(column)),
        fields_(table.syntax, locale),
        rules_(std::move(rules)),
        separator_(table.syntax.separator.value_or(' ')),
        may_be_torn_(table.syntax.separator && !table.syntax.quoted && !table.separator_is_stated) {
    if (!table.syntax.separator) rules_.most_cells = 0;
    // In a list of words, the name may be one of them. --header says that it is.
    if (table.names.size() == 1 && table.header_is_stated) return;
    for (const std::string& name : table.names) names_.emplace_back(trim(name));
  }

  Word* encode(std::string_view record, Word* out) const override {
    if (!names_.empty() && starts_like_header(record)) refuse_header(record);
    if (rules_.most_cells != 0 && may_be_wide(record)) {
      check_width(record);
    }
    if (may_be_torn_ && std::memchr(record.data(), '"', record.size()) != nullptr) {
      refuse_torn_cell(record);
    }
    if (!rules_.utf8_keys.empty()) check_keys(record);
    return column_->encode(record, out);
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return column_->compare(a, b);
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
    if (rules_.named_field == 0 && (!rules_.warn || warned_ || warned_.exchange(true))) return;
    const std::string problem =
        "the row " + in_quotes(trim(record)) + " has more cells than the header's " +
        std::to_string(rules_.most_cells) +
        ", so the wrong one may be its key; put quotes around cells that hold the separator";
    if (rules_.named_field == 0) return rules_.warn(problem);
    throw Error(ErrorCode::bad_input, problem + ", or use --by " +
                                          std::to_string(rules_.named_field + 1) +
                                          " to count cells from the left");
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

  std::unique_ptr<Column> column_;
  Fields fields_;
  RowRules rules_;
  std::vector<std::string> names_;
  char separator_;
  bool may_be_torn_;
  mutable std::atomic<bool> warned_ = false;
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

std::unique_ptr<Column> with_row_check(std::unique_ptr<Column> column, const Table& table,
                                       RowRules rules, const LocalePointer& locale) {
  return std::make_unique<RowCheck>(std::move(column), table, std::move(rules), locale);
}

}  // namespace spillway
