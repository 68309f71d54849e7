// The parts that a row's key is put together from.
#pragma once

#include <memory>

#include "libsort/formats/csv/table.h"
#include "libsort/keys/cell_order.h"
#include "libsort/keys/hilbert.h"
#include "libsort/keys/line_order.h"
#include "libsort/records/cell_reader.h"

namespace spillway {

// Thread-safe.
class KeyPart {
 public:
  virtual ~KeyPart() = default;

  // Adds to sizes[i] the most that put() writes for row i, besides the slack.
  virtual void measure(CellReader& rows, std::span<std::size_t> sizes) const = 0;
  // Writes for row i at ends[i], and moves that on. The first row is at `position` of the input.
  virtual void put(CellReader& rows, std::uint64_t position, std::span<char*> ends) const = 0;

  // Without a column, its bytes are its order, and none starts another. A column is shown records
  // that are nothing but this part.
  [[nodiscard]] virtual bool has_column() const { return false; }
  [[nodiscard]] virtual std::unique_ptr<Column> make_column() const { return nullptr; }
};

using KeyParts = std::vector<std::shared_ptr<const KeyPart>>;

// For a column of the reader.
void add_cell_parts(const CellOrder& order, std::size_t column, bool is_json, KeyParts& parts);
// For one that has the text of a key of GNU sort.
void add_gnu_part(const KeySpec& key, const LineOrdering& ordering, std::size_t column,
                  KeyParts& parts);
// Every cell of a table's row in turn, as text. Empty cells at its end do not count.
void add_row_parts(const Table& table, const LocalePointer& locale, bool descending,
                   KeyParts& parts);
// The row's place on the curve, by as many of the reader's columns from `first_column` on as there
// are `orders`. Borrows the curve.
void add_hilbert_part(const HilbertOrder& curve, std::vector<CellOrder> orders,
                      std::size_t first_column, KeyParts& parts);
// The bytes of the record.
void add_record_part(KeyParts& parts);

// A different number for each position, as if drawn at random.
class RandomKeys {
 public:
  explicit RandomKeys(std::uint64_t seed);
  std::uint64_t operator()(std::uint64_t position) const;

 private:
  std::uint64_t first_;
  std::uint64_t second_;
};

void add_random_part(const RandomKeys& keys, KeyParts& parts);

// A list of texts has four bytes of size before each. This takes the first off it.
inline std::string_view take_sized(std::string_view& list) {
  const std::string_view text(list.data() + sizeof(std::uint32_t),
                              load<std::uint32_t>(list.data()));
  list = {text.end(), list.end()};
  return text;
}

}  // namespace spillway
