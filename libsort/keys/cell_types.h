// Types for the cells of tables and of JSON. Unlike GNU sort's, they never take a cell that they
// cannot read for zero: they throw Error (bad_input), saying what is wrong and what would help.
#pragma once

#include <atomic>
#include <memory>

#include "libsort/base/instruction_set.h"
#include "libsort/keys/amount.h"
#include "libsort/keys/cell.h"
#include "libsort/keys/cell_instant.h"
#include "libsort/keys/spelling.h"

namespace spillway {

constexpr std::string_view kNoBreakSpace = "\u00a0";

inline void complement(char* begin, const char* end) {
  for (; begin != end; ++begin) *begin = static_cast<char>(~*begin);
}

// Writes values as keys whose bytes are their order. No key starts another, and none starts with
// 0x00 or 0xff, so keys can follow one another and can be complemented. Thread-safe.
class CellType {
 public:
  // A key takes at most `growth` bytes for each one of its text, and this many more.
  static constexpr std::size_t kMostExtraBytes = 72;

  explicit CellType(std::size_t growth = 1) : growth_(growth) {}
  virtual ~CellType() = default;

  // Both read and write into the slack. The first takes a value, and returns the end.
  virtual char* put(std::string_view text, char* out) const = 0;
  // Takes any cells for as long as they have the type's commonest form, and returns how many. It
  // writes for cells[i] at ends[i], and moves that on.
  virtual std::size_t put_plain(std::span<const Cell> /*cells*/, std::span<char*> /*ends*/,
                                bool /*descending*/) const {
    return 0;
  }

  [[nodiscard]] std::size_t growth() const { return growth_; }

 protected:
  // put_one(cell, out) returns the end, or null for a cell of another form.
  template <typename PutOne>
  static std::size_t put_each(std::span<const Cell> cells, std::span<char*> ends, bool descending,
                              PutOne put_one) {
    return run_hot_loop([=] {
      std::size_t row = 0;
      for (; row < cells.size(); ++row) {
        char* const end = put_one(cells[row], ends[row]);
        if (end == nullptr) break;
        if (descending) complement(ends[row], end);
        ends[row] = end;
      }
      return row;
    });
  }

 private:
  std::size_t growth_;
};

// Writes any bytes as such a key, in up to twice their size and one more. An empty one is 0x00.
char* put_escaped(std::string_view bytes, char* out);

// Whether a trimmed cell of a typed column has no value: it is empty, NA, NULL, #DIV/0! or the
// like.
bool is_missing(std::string_view cell);
// The one such word that is a value in a column of floats.
bool is_nan(std::string_view cell);
bool is_infinity(std::string_view cell);

// Whether a trimmed cell is a number, or a size, if that is its decimal mark.
bool fits_mark(std::string_view cell, ColumnSpec::Type type, DecimalMark mark);

// The currency of the columns that share it, once one of their cells has had one.
using SharedCurrency = std::shared_ptr<std::atomic<Currency>>;

// Exact decimals of any length, as spreadsheets write them: -1,234.50 or 1.2E+03 or ($12) or 5%.
// With a `currency`, the cells must not have two.
std::unique_ptr<CellType> make_number_type(const NumberSpelling& spelling,
                                           SharedCurrency currency = {});

// The same, rounded to the nearest double. -0 equals 0, and NaN is greater than infinity.
std::unique_ptr<CellType> make_float_type(const NumberSpelling& spelling);
// Takes a trimmed cell that has a value.
double read_float(std::string_view text, const NumberSpelling& spelling);
// Whether `value` is that cell's own, and does not only come near it.
bool is_same_number(double value, std::string_view text, const NumberSpelling& spelling);

// A number of bytes. K and KiB are 1024, KB is 1000, and so on.
std::unique_ptr<CellType> make_size_type(const NumberSpelling& spelling);

// Reads the numbers of a column that is added up. Thread-safe.
class AmountType {
 public:
  // `label` starts the messages of errors.
  AmountType(const NumberSpelling& spelling, std::string label)
      : spelling_(spelling), label_(std::move(label)) {}

  // A cell that is missing gives an Amount without a value. One that is too wide needs read_sum().
  void read(std::span<const Cell> cells, std::span<Amount> amounts) const;
  [[nodiscard]] Sum read_sum(const Cell& cell) const;

 private:
  [[nodiscard, gnu::noinline]] Amount read_amount(const Cell& cell) const;

  NumberSpelling spelling_;
  std::string label_;
};

// IPv4 addresses, and then IPv6. Each may have a prefix length or a port.
std::unique_ptr<CellType> make_address_type();

// Throws Error (invalid_argument) for a format with parts that would be read and then ignored.
void check_date_format(const std::string& format);

// The usual forms, or strptime()'s format. A time without a zone is in UTC.
std::unique_ptr<CellType> make_date_type(const DateSpelling& spelling, const LocalePointer& locale);

// The time that such a type has written the key of. The digits of its fraction lie in the key.
Instant instant_of_key(std::string_view key);

// The texts in `levels`, in that order.
std::unique_ptr<CellType> make_enum_type(const std::vector<std::string>& levels);

std::unique_ptr<CellType> make_cell_version_type();

// Text, perhaps after the locale has put it in upper case. In a UTF-8 locale it must be UTF-8. If
// the locale has rules of collation, this writes the text as it is, for a comparator.
std::unique_ptr<CellType> make_cell_text_type(const LocalePointer& locale, bool folds_case);

// The two halves of the check for UTF-8, for keys of other types.
bool is_utf8_locale(const Locale& locale);
void require_utf8(std::string_view text);

}  // namespace spillway
