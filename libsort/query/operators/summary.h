// One row for each group, with its count and its aggregates. The payload of a record is:
//
//   position of its first row | count | Sums | Extremes | the group's cells as written
//
// A sum has one Sum, and a mean has a second, which counts its terms.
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
  Summary(const Side& side, const Keying& keying, const RecordOptions& options,
          const Memory& memory);

  // Of its columns: those of the groups, the count if it is shown, and the aggregates.
  static std::vector<std::string> names(const Side& side, bool shows_count);
  // The one that it writes the sums of that column with.
  static DecimalMark decimal_mark(const Side& side, const BoundColumn& sum);
  // Of its rows, if its input is a table.
  [[nodiscard]] Table table() const;
  [[nodiscard]] std::optional<std::string> header() const { return writer_.header(); }
  [[nodiscard]] std::uint64_t count_in(std::string_view record) const {
    return load<std::uint64_t>(layout_.payload(record).data() + sizeof(std::uint64_t));
  }

  // Of the columns with extremes, by the reader's column.
  [[nodiscard]] const std::map<std::size_t, SharedCurrency>& currencies() const {
    return currencies_;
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

  // The columns are those of the side's reader.
  struct Term {
    std::size_t column = 0;
    std::optional<AmountType> type;  // Nothing if it counts the terms of the one before it.
  };
  struct Bound {
    std::size_t column = 0;
    CellOrder order;
    std::unique_ptr<Column> collation;  // Null if the keys' bytes are their order.
  };

  [[nodiscard]] GroupTable::Columns columns() const { return {terms_.size(), bounds_.size()}; }
  // Returns the group's cells.
  std::string_view print_aggregates(std::string_view payload, std::size_t column,
                                    std::string& number, std::string& out) const;

  const Side& side_;
  const Keying& keying_;
  const KeyedLayout layout_;
  const bool shows_count_;
  Memory memory_;
  const RowWriter writer_;
  std::vector<Term> terms_;
  std::vector<Bound> bounds_;
  std::map<std::size_t, SharedCurrency> currencies_;
  std::optional<GroupTable> table_;
};

}  // namespace spillway
