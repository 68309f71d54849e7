// Keys of several columns, as bytes whose order is that of the columns. docs/library.md gives the
// encoding, which never changes, so keys may be stored.
#pragma once

#include <spillway/error.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace spillway {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

// unscaled / 10^scale, so {1999, 2} is 19.99.
struct Decimal {
  Int128 unscaled = 0;
  std::int16_t scale = 0;

  bool operator==(const Decimal&) const = default;
};

class Locale;

// The order of text in one of the system's locales, as strxfrm(3) gives it. That order may change
// with the C library, so stored keys have to be built again after an upgrade. Thread-safe.
class Collation {
 public:
  // Such as "de_DE.UTF-8". Throws Error (invalid_argument) if it is not installed.
  explicit Collation(const std::string& locale);

 private:
  friend class KeyBuilder;
  std::shared_ptr<const Locale> locale_;
};

struct ColumnOrder {
  bool descending = false;
  bool nulls_first = false;  // In either direction.
};

// The keys of one sort must have the same columns, with the same orders. Integers of any
// width and sign may share a column. Once its memory has grown, a builder that is reused allocates
// nothing.
class KeyBuilder {
 public:
  KeyBuilder& clear() {
    bytes_.clear();
    return *this;
  }

  KeyBuilder& add_int(std::int64_t value, ColumnOrder order = {});
  KeyBuilder& add_uint(std::uint64_t value, ColumnOrder order = {});
  KeyBuilder& add_int128(Int128 value, ColumnOrder order = {});
  KeyBuilder& add_uint128(Uint128 value, ColumnOrder order = {});
  // By value, whatever the scale: 1.50 equals 1.5.
  KeyBuilder& add_decimal(Decimal value, ColumnOrder order = {});
  // -0 equals 0. All NaNs are equal, and greater than infinity.
  KeyBuilder& add_double(double value, ColumnOrder order = {});
  // Any bytes, ordered as unsigned.
  KeyBuilder& add_string(std::string_view value, ColumnOrder order = {});
  // Texts that the collation calls equal are ordered by their bytes.
  KeyBuilder& add_collated(std::string_view text, const Collation& collation,
                           ColumnOrder order = {});
  KeyBuilder& add_null(ColumnOrder order = {});

  // Valid until the builder changes.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Takes a key apart again, column by column, given the orders that it was built with. Nothing
// stands for null. Throws Error (bad_input) if the next column is not of the type that is asked
// for.
class KeyReader {
 public:
  // Borrows the bytes.
  explicit KeyReader(std::string_view key) : rest_(key) {}

  std::optional<std::int64_t> read_int(ColumnOrder order = {});
  std::optional<std::uint64_t> read_uint(ColumnOrder order = {});
  std::optional<Int128> read_int128(ColumnOrder order = {});
  std::optional<Uint128> read_uint128(ColumnOrder order = {});
  // With the least scale that holds it: 1.50 comes back as {15, 1}.
  std::optional<Decimal> read_decimal(ColumnOrder order = {});
  std::optional<double> read_double(ColumnOrder order = {});
  // Also the text of a collated column.
  std::optional<std::string> read_string(ColumnOrder order = {});

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

}  // namespace spillway
