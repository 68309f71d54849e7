// The serialization ring: producers append batches while older ones are being spilled.
//
//   released_          sealed_          written_      released_ + capacity_
//       |--- spilling ----|--- filling ----|------ free ------|
//
// Invariant: released_ <= sealed_ <= written_ <= released_ + capacity_. Cursors are byte counts
// that only grow until the ring is empty, so full and empty never look alike; a byte lives at
// cursor % capacity_. A batch never crosses the end: the producer cuts it there, and the gap left
// is less than one record.
//
// A record costs 16 bytes of metadata, and as data its own bytes and the words of its columns. The
// two share the space, unless a record percent gives each an allowance. The spill percent is a
// trigger, not a size: while one spill runs the next may grow past it, and is then sealed whole.
//
// A packed record costs only its width.
//
// This class only keeps the accounts. It has no lock and never waits; Collector does both.
#pragma once

#include <optional>
#include <vector>

#include <spillway/stats.h>

#include "libsort/engine/buffer/batch.h"

namespace spillway {

struct Usage {
  std::uint64_t records = 0;
  std::uint64_t record_bytes = 0;
  std::uint64_t words = 0;
  std::uint64_t packed_records = 0;  // Of those records.

  [[nodiscard]] std::uint64_t data_bytes() const { return record_bytes + words * sizeof(Word); }
  [[nodiscard]] std::uint64_t total_bytes() const {
    return data_bytes() + (records - packed_records) * sizeof(Entry);
  }

  friend Usage operator+(const Usage& a, const Usage& b) {
    return {a.records + b.records, a.record_bytes + b.record_bytes, a.words + b.words,
            a.packed_records + b.packed_records};
  }
  friend Usage operator-(const Usage& a, const Usage& b) {
    return {a.records - b.records, a.record_bytes - b.record_bytes, a.words - b.words,
            a.packed_records - b.packed_records};
  }
};

struct Room {
  std::uint64_t records = UINT64_MAX;
  std::uint64_t data_bytes = UINT64_MAX;
  std::uint64_t total_bytes = UINT64_MAX;

  [[nodiscard]] bool holds(const Usage& usage) const {
    return usage.records <= records && usage.data_bytes() <= data_bytes &&
           usage.total_bytes() <= total_bytes;
  }
};

// Where a batch is to be written. Slack follows the records.
struct Reservation {
  Entry* entries = nullptr;
  Word* words = nullptr;
  char* records = nullptr;
};

class Ring {
 public:
  Ring(std::size_t capacity_bytes, double spill_percent, std::optional<double> record_percent,
       Allocator* allocator = nullptr);

  // False if the record would not fit even in the empty ring.
  [[nodiscard]] bool could_hold(const Usage& record) const;

  // Why a spill must start before `next` is added, if one must. Only while none is running.
  [[nodiscard]] std::optional<SpillTrigger> spill_due(const Usage& next) const;

  // The most that can be added in one batch that starts with `next`. It stops at the threshold, so
  // that a spill can start exactly there. If it does not hold `next`, the ring is full.
  Room room(const Usage& next);

  // True if all of `batch` can be added now, with no spill due and no cut.
  [[nodiscard]] bool takes_whole(const Usage& batch) const;

  // `usage` must fit in room(). The first only keeps the accounts, as a forecast does.
  void account(const Usage& usage);
  Reservation reserve(const Usage& usage, const Packing* packing = nullptr);

  // Turns what is filling into what is spilling, and returns it, oldest first.
  std::vector<Batch> seal();
  // Ends that spill.
  void release();

  [[nodiscard]] bool is_spilling() const { return spilling_.records > 0; }
  [[nodiscard]] const std::vector<Batch>& filling() const { return batches_; }
  [[nodiscard]] const Usage& filling_usage() const { return filling_; }
  // Shares of the ring, as Timeline::Fill has them.
  [[nodiscard]] double filling_share() const { return share_of(filling_); }
  [[nodiscard]] double used_share() const { return share_of(filling_ + spilling_); }
  [[nodiscard]] std::size_t used_bytes() const { return written_ - released_; }
  // The pages that have been touched. No more than that is in memory.
  [[nodiscard]] std::size_t resident_bytes() const { return resident_bytes_; }
  // What still counts as taken after discard_free_pages().
  [[nodiscard]] std::size_t held_bytes() const {
    return bytes_.can_discard() ? used_bytes() : bytes_.size();
  }

  // Gives the pages of the free part back to the system. A host's go only when all are free.
  void discard_free_pages();

 private:
  [[nodiscard]] Room free_room() const;
  [[nodiscard]] double share_of(const Usage& usage) const;

  const std::size_t capacity_;
  Room limit_;
  Room threshold_;
  Pages bytes_;  // Allocated when there is first something to hold.
  std::size_t resident_bytes_ = 0;

  std::uint64_t released_ = 0;
  std::uint64_t sealed_ = 0;
  std::uint64_t written_ = 0;
  Usage spilling_;
  Usage filling_;
  std::vector<Batch> batches_;  // Those that are filling.
};

}  // namespace spillway
