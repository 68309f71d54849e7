// Types for the columns of a table. Unlike GNU sort's, they never take a cell that they cannot read
// for zero: they throw Error (bad_input), saying what is wrong with it and what would help.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libsort/keys/amount.h"
#include "libsort/keys/key_type.h"

namespace spillway {

constexpr std::string_view kNoBreakSpace = "\u00a0";

// The first values of a column, which settle its spelling where no option does.
struct CellSample {
  std::vector<std::string> cells;
  bool is_whole = false;  // The column has no others.
};

// Whether a trimmed cell of a typed column has no value: it is empty, NA, NULL, #DIV/0! or the
// like.
bool is_missing(std::string_view cell);
bool is_infinity(std::string_view cell);

// Whether a trimmed cell is a number only if the comma is the decimal mark.
bool has_decimal_comma(std::string_view cell);

enum class DecimalMark { point, comma };

struct NumberHints {
  std::optional<DecimalMark> mark;
  bool comma_is_likely = false;  // Otherwise a sample that fits both marks has the point.
};

// Exact decimals of any length, as spreadsheets write them: -1,234.50 or 1.2E+03 or ($12) or 5%.
std::unique_ptr<KeyType> make_number_type(const NumberHints& hints, const CellSample& sample = {});

// A number of bytes. K and KiB are 1024, KB is 1000, and so on.
std::unique_ptr<KeyType> make_size_type(const NumberHints& hints, const CellSample& sample = {});

// Reads the numbers of a column that is added up. Thread-safe.
class AmountType {
 public:
  // `label` starts the messages of errors.
  AmountType(const NumberHints& hints, const CellSample& sample, std::string label);

  // A cell that is missing gives an Amount without a value. Slack follows it.
  [[nodiscard]] Amount read(std::string_view cell) const;
  [[nodiscard]] char decimal_mark() const { return mark_ == DecimalMark::point ? '.' : ','; }

 private:
  [[nodiscard]] Amount read_any(std::string_view cell) const;

  std::optional<DecimalMark> mark_;  // Without one, a cell must have only one meaning.
  bool mark_is_from_rows_ = false;
  std::string label_;
};

// IPv4 addresses, and then IPv6. Each may have a prefix length or a port.
std::unique_ptr<KeyType> make_address_type();

// Throws Error (invalid_argument) for a format with parts that would be read and then ignored.
void check_date_format(const std::string& format);

// The usual forms, or strptime()'s `format` if it is not empty. A time without a zone is in UTC.
std::unique_ptr<KeyType> make_date_type(const std::string& format, const LocalePointer& locale,
                                        const CellSample& sample = {});

// Text in the locale's order, in which only the same bytes tie. In a UTF-8 locale it must be UTF-8.
std::unique_ptr<KeyType> make_cell_text_type(const LocalePointer& locale);
// The same, after the locale has put it in upper case.
std::unique_ptr<KeyType> make_caseless_type(const LocalePointer& locale);

// The two halves of the check for UTF-8, for keys of other types.
bool is_utf8_locale(const Locale& locale);
void require_utf8(std::string_view text);

}  // namespace spillway
