// Keys of several columns, as bytes whose order is that of the columns. docs/library.md gives the
// encoding, which never changes, so keys may be stored.
#pragma once

#include <spillway/error.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spillway {

struct ColumnOrder {
  bool descending = false;
  bool nulls_first = false;  // In either direction.
};

// The keys of one sort must have the same columns, with the same orders. Signed and unsigned
// integers may share a column. Once its memory has grown, a builder that is reused allocates
// nothing.
class KeyBuilder {
 public:
  KeyBuilder& clear() {
    bytes_.clear();
    return *this;
  }

  KeyBuilder& add_int(std::int64_t value, ColumnOrder order = {});
  KeyBuilder& add_uint(std::uint64_t value, ColumnOrder order = {});
  // -0 equals 0. All NaNs are equal, and greater than infinity.
  KeyBuilder& add_double(double value, ColumnOrder order = {});
  // Any bytes, ordered as unsigned.
  KeyBuilder& add_string(std::string_view value, ColumnOrder order = {});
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
  std::optional<double> read_double(ColumnOrder order = {});
  std::optional<std::string> read_string(ColumnOrder order = {});

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

}  // namespace spillway
