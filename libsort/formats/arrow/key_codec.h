// Writes the values of one Arrow type as bytes that have their order. No value's bytes are the
// start of another's, so keys can follow one another. The first byte is a tag, the least or the
// greatest for a null, and descending order is the complement. The bytes never leave one sort.
#pragma once

#include <span>

#include "libsort/formats/arrow/array_access.h"

namespace spillway::columnar {

// The values of a group of rows, found through any dictionary or runs.
struct KeyValues {
  static constexpr std::int64_t kNull = -1;

  const ArrowArray& array;
  std::span<const std::int64_t> positions;
};

// For as many rows from index `first` on as there are `positions`, which it fills.
KeyValues locate_values(const Field& field, const ArrowArray& array, std::int64_t first,
                        std::span<std::int64_t> positions);

// As ValueCodec's calls for columns. Thread-safe.
class KeyCodec {
 public:
  // Throws Error (invalid_argument) for a type that has no order. `is_padded` says that
  // the bytes start as zeros, and that short keys save nothing.
  static std::unique_ptr<KeyCodec> make(const Field& field, ColumnOrder order, bool is_padded);
  // The most that a key takes, for a field with a fixed width.
  static std::size_t most_bytes(const Field& field) {
    return 1 + (field.layout == Layout::boolean ? 0 : field.width);
  }
  // For values with a declared order. Borrows what ValueCodec::ranks() gives.
  static std::unique_ptr<KeyCodec> make(const std::vector<std::int64_t>& ranks, ColumnOrder order);
  virtual ~KeyCodec() = default;

  virtual void measure(const KeyValues& values, std::span<std::uint64_t> sizes) const = 0;
  virtual void write(const KeyValues& values, std::span<char*> outs) const = 0;
};

// One whose keys give their values back, so that rows need not hold those twice.
class ReversibleKeyCodec : public KeyCodec {
 public:
  virtual void read(std::span<const char*> ins, ArrayBuilder& builder) const = 0;
};

}  // namespace spillway::columnar
