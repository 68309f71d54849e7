// Adds up the rows of groups before they are sorted, for as long as the groups fit in its memory.
//
// All threads share one table, so that it holds each group once. It is divided by hash into
// partitions, and a thread holds the lock of one while it adds all of a batch's rows that belong
// there. The table is only a cache: a partition that is full is handed on whole, a row that does
// not suit it is left to the caller, and the sort adds up whatever comes more than once.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "libsort/base/pages.h"
#include "libsort/keys/amount.h"
#include "libsort/query/operators/extreme.h"

namespace spillway {

class GroupTable {
 public:
  // How many of each a group has.
  struct Columns {
    std::size_t sums = 0;
    std::size_t extremes = 0;

    [[nodiscard]] std::size_t bytes() const {
      return sums * sizeof(Amount) + extremes * sizeof(ShortExtreme);
    }
  };

  // Valid while its Groups are.
  struct Group {
    std::string_view key;
    std::string_view text;
    std::uint64_t position = 0;  // Of its first row.
    std::uint64_t count = 0;
    const Amount* sums = nullptr;
    const ShortExtreme* extremes = nullptr;
  };

  // What a partition held.
  class Groups {
   public:
    [[nodiscard]] bool empty() const { return taken_ == used_; }
    Group take();

   private:
    friend class GroupTable;
    Pages entries_;
    Columns columns_;
    std::size_t used_ = 0;
    std::size_t taken_ = 0;
  };

  // One thread's rows on their way in, at most kBatchRows.
  struct Batch {
    struct Row {
      std::string_view key;  // Slack follows it.
      std::uint64_t position = 0;
      std::uint32_t number = 0;  // For the caller.
      std::uint32_t hash = 0;
    };
    std::vector<Row> rows;
    // By sum, and then by the number of the row. One that has been added loses its value.
    std::vector<std::vector<Amount>> amounts;
    std::vector<std::vector<Extreme>> extremes;  // Likewise, but these stay.
    // Gives the text of a new group, from its first row.
    std::function<std::string_view(std::size_t number)> describe;

    // What add() leaves: the rows that it has not added in full, and partitions that were full.
    struct Leftover {
      std::size_t number;
      bool is_counted;
    };
    std::vector<Leftover> leftovers;
    std::vector<Groups> evicted;

    std::vector<Row> by_partition;
  };

  GroupTable(std::size_t memory_bytes, Columns columns, unsigned threads);

  // Thread-safe. Throws what Amount::add() does.
  void add(Batch& batch);
  // While no thread adds: empties it.
  std::vector<Groups> take_all();

 private:
  // A slot has a byte of the hash above the offset of an entry, or is 0.
  struct alignas(64) Partition {
    std::mutex mutex;
    Groups groups;
    Pages slots;
    std::size_t slot_mask = 0;
    std::size_t count = 0;
  };

  void add_to(Partition& partition, std::span<const Batch::Row> rows, Batch& batch);
  [[gnu::noinline]] char* insert(Partition& partition, const Batch::Row& row, Batch& batch);
  static void make_slots(Partition& partition, std::size_t count);
  static Groups take_groups(Partition& partition);

  const Columns columns_;
  std::deque<Partition> partitions_;
  const std::size_t partition_bytes_;
};

}  // namespace spillway
