// Copies the values of one Arrow type into rows, and back. The bytes never leave one sort.
//
// A row holds one value of each column, and the row itself says which are null. Within a value, as
// in a list, a stretch of values lies together after the marks of its nulls, so that a list of
// numbers is a single copy.
#pragma once

#include <span>

#include "libsort/formats/arrow/array_access.h"

namespace spillway::columnar {

// What keeps the indices and the run ends of one batch within their types.
struct BatchLimits {
  std::size_t rows = 0;
  std::size_t record_bytes = 0;  // A single row may have more.

  // For at most `count` values that take a byte or more each.
  void allow_values(std::size_t count, bool is_in_list) {
    std::size_t& limit = is_in_list ? record_bytes : rows;
    limit = std::min(limit, count);
  }
};

// begin_batch(), the measuring and end_input() are for the thread that adds. Any thread may write
// what has been measured, and read after end_input(). An index does not include the array's offset.
class ValueCodec {
 public:
  // Borrows both. Dictionaries take the memory that they keep from `dictionary_bytes`.
  static std::unique_ptr<ValueCodec> make(const Field& field, std::size_t& dictionary_bytes);
  virtual ~ValueCodec() = default;

  // Checks the array's shape. `rows` are those of the whole batch.
  virtual void begin_batch(const ArrowArray& array, std::int64_t rows);
  virtual void end_input(BatchLimits& limits, bool is_in_list);
  // For every new builder.
  virtual void prepare(ArrayBuilder& builder) const;

  // Null unless the values have a declared order. After begin_batch(), it has the rank of each
  // position in the batch's dictionary.
  [[nodiscard]] virtual const std::vector<std::int64_t>* ranks() const { return nullptr; }

  // One value for each row, from index `first` on. They add to the sizes, and move the pointers on.
  virtual void measure_column(const ArrowArray& array, std::int64_t first,
                              std::span<std::uint64_t> sizes) const;
  virtual void write_column(const ArrowArray& array, std::int64_t first,
                            std::span<char*> outs) const;
  // Also raises the builder's length.
  virtual void read_column(std::span<const char*> ins, ArrayBuilder& builder) const;

  // A stretch of values with their nulls. The last two return where it ends.
  [[nodiscard]] std::uint64_t measure(const ArrowArray& array, std::int64_t first,
                                      std::int64_t count) const;
  char* write(const ArrowArray& array, std::int64_t first, std::int64_t count, char* out) const;
  const char* read(const char* in, std::int64_t count, ArrayBuilder& builder) const;

 protected:
  explicit ValueCodec(const Field& field) : field_(field) {}

  [[nodiscard]] const Field& field() const { return field_; }
  [[nodiscard]] ValueCodec& child(std::size_t number) const { return *children_[number]; }
  [[nodiscard]] std::size_t child_count() const { return children_.size(); }

  // The same without the nulls, from a position, and for at least one value.
  [[nodiscard]] virtual std::uint64_t measure_values(const ArrowArray& array, std::int64_t at,
                                                     std::int64_t count) const = 0;
  virtual char* write_values(const ArrowArray& array, std::int64_t at, std::int64_t count,
                             char* out) const = 0;
  virtual const char* read_values(const char* in, std::int64_t count,
                                  ArrayBuilder& builder) const = 0;

 private:
  [[nodiscard]] bool has_nulls(const ArrowArray& array, std::int64_t at, std::int64_t count) const;

  const Field& field_;
  std::vector<std::unique_ptr<ValueCodec>> children_;
};

// For ValueCodec::make(), which adds their children.
std::unique_ptr<ValueCodec> make_flat_codec(const Field& field);
std::unique_ptr<ValueCodec> make_nested_codec(const Field& field);
std::unique_ptr<ValueCodec> make_run_end_codec(const Field& field);
std::unique_ptr<ValueCodec> make_dictionary_codec(const Field& field, std::size_t& room_bytes);

// Counts are written seven bits at a time, lowest first.

inline std::size_t count_bytes(std::uint64_t count) { return (std::bit_width(count | 1) + 6) / 7; }

inline char* write_count(std::uint64_t count, char* out) {
  for (; count >= 0x80; count >>= 7) *out++ = static_cast<char>(count | 0x80);
  *out = static_cast<char>(count);
  return out + 1;
}

inline std::uint64_t read_count(const char*& in) {
  std::uint64_t count = *in & 0x7f;
  for (unsigned shift = 7; (*in++ & 0x80) != 0; shift += 7)
    count |= static_cast<std::uint64_t>(*in & 0x7f) << shift;
  return count;
}

// Bytes that follow their count.
inline std::string_view read_counted(const char*& in) {
  const std::size_t size = read_count(in);
  return {std::exchange(in, in + size), size};
}

}  // namespace spillway::columnar
