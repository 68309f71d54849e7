// One row for each group, with its count and its sums. The payload of a record is:
//
//   position of its first row | count | a Sum for each column | the group's cells as written
//
// The mappers add up rows in a GroupTable, so groups that fit in memory are sorted only once. The
// combiner adds up the rest.
#pragma once

#include "libsort/engine/buffer/adder.h"
#include "libsort/engine/buffer/combiner.h"
#include "libsort/query/binding.h"
#include "libsort/query/operators/group_table.h"
#include "libsort/query/operators/keying.h"
#include "libsort/query/operators/row_writer.h"
#include "libsort/records/printer.h"

namespace spillway {

class Summary {
 public:
  struct Memory {
    std::size_t thread_bytes = 0;
    unsigned threads = 1;
    // A run of a sort that can be resumed has to hold all rows up to its end, and no later ones. So
    // each thread then has a table of its own, and empties it after each chunk.
    bool is_for_each_chunk = false;
  };

  // Borrows the first two.
  Summary(const Side& side, const Keying& keying, bool shows_count, const Memory& memory);

  // Of its columns: those of the groups, the count if it is shown, and the sums.
  static std::vector<std::string> names(const Side& side, bool shows_count);
  // The one that it writes the sums of that column with.
  static DecimalMark decimal_mark(const Side& side, const BoundColumn& sum);
  [[nodiscard]] std::optional<std::string> header() const { return writer_.header(); }
  [[nodiscard]] std::uint64_t count_in(std::string_view record) const {
    return load<std::uint64_t>(layout_.payload(record).data() + sizeof(std::uint64_t));
  }

  // These borrow the summary.
  [[nodiscard]] MapperFactory mappers();
  [[nodiscard]] std::unique_ptr<Combiner> combiner() const;
  [[nodiscard]] PrinterFactory printers() const;

  // After the last row: adds the groups that are still in the table, and returns how many.
  std::uint64_t flush(Adder& adder);

 private:
  class Mapper;
  class Adding;
  class Payload;

  const Side& side_;
  const Keying& keying_;
  const KeyedLayout layout_;
  const bool shows_count_;
  const Memory memory_;
  const RowWriter writer_;
  std::vector<AmountType> types_;
  std::optional<GroupTable> table_;
};

}  // namespace spillway
