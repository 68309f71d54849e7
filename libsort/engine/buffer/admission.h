// Lets sorted chunks into the ring in input order, and decides when to spill.
//
// A chunk gets a ticket as it leaves the input, and reserves its room in the ring in its ticket's
// turn. That order is what makes the sort stable. Only the reserving is serial: the records are
// copied after the turn has passed on. Crossing the threshold starts a spill and blocks nobody.
#pragma once

#include <functional>

#include "libsort/base/meter.h"
#include "libsort/base/team.h"
#include "libsort/engine/buffer/stage.h"
#include "libsort/records/input_position.h"

namespace spillway {

// A record with its key, which outlives the memory that it came from.
struct Cutoff {
  BatchBuffer buffer;
  Keyed keyed;
};

// Where the ring is emptied to. One spill or lone record is under way at a time. If either has an
// `end`, then all the input before that has now been handed over, and nothing after it.
class Spiller {
 public:
  virtual ~Spiller() = default;

  // Starts the spill in the background. `done` is called under the team's lock.
  virtual void start(const Team::Lock& lock, std::vector<Batch> batches, SpillTrigger trigger,
                     const std::optional<InputPosition>& end, std::function<void()> done) = 0;
  virtual void write_alone(std::string_view record, const std::optional<InputPosition>& end,
                           unsigned member) = 0;
  // Is called after each chunk, without the lock, so that an earlier spill's writes go on.
  virtual void keep_writing() const noexcept {}
  // Records after this one cannot be wanted. Null while any may be. Thread-safe.
  [[nodiscard]] virtual std::shared_ptr<const Cutoff> cutoff() const { return nullptr; }
};

struct CollectorOptions {
  std::size_t ring_bytes = 0;
  double spill_percent = 1;
  std::optional<double> record_percent;
  std::size_t chunk_bytes = 0;
  // A record up to this long is held beside the full ring on its way in. A longer one borrows the
  // memory of the ring's free part, and becomes a run of its own if even the empty ring has too
  // little.
  std::size_t long_record_bytes = 0;
  // How often such a record is in memory on its way in: in its chunk, and perhaps in a mapper.
  unsigned record_copies = 1;
  unsigned members = 1;                // Of the team, and the adders outside it.
  bool spills_between_chunks = false;  // Where it can, so that spills have an end in the input.
  std::size_t cache_bytes = 0;         // For each thread, to reduce records before they are sorted.
  bool packs = false;                  // The records that allow it, if the schema has a packing.
  StageOptions stage;
};

// The team's lock guards all of it.
class Admission {
 public:
  // How the records on a stage relate to their chunk.
  struct Delivery {
    unsigned member = 0;
    bool ends_chunk = false;
    InputPosition chunk_end;
    bool keeps_turn = false;  // The caller passes it on later.
  };

  // Borrows all.
  Admission(const CollectorOptions& options, Team& team, Spiller& spiller, Meter& meter,
            Allocator* allocator);

  std::uint64_t take_ticket(const Team::Lock& /*lock*/) { return next_ticket_++; }
  void await_turn(Team::Lock& lock, unsigned member, std::uint64_t ticket);
  void pass_turn(const Team::Lock& /*lock*/) { ++turn_; }

  // These are for whoever has the turn, or knows that no chunk is on its way.
  void store(Team::Lock& lock, Staged& stage, const Delivery& delivery);
  // Spills everything. The wait counts as blocked unless no record is waiting for room.
  void drain(Team::Lock& lock, unsigned member, bool is_blocked = true);
  // Gives up as much of the ring's memory as a record of that size needs beside it.
  void lend_ring_to(Team::Lock& lock, std::size_t record_bytes, unsigned member);

  // Collection is waiting for a spill, so everyone may as well help.
  [[nodiscard]] bool is_stalled() const { return is_stalled_; }
  [[nodiscard]] double blocked_seconds() const { return blocked_seconds_; }
  [[nodiscard]] std::size_t longest_record_bytes() const { return longest_record_bytes_; }
  [[nodiscard]] Ring& ring() { return ring_; }
  [[nodiscard]] const Ring& ring() const { return ring_; }

 private:
  void await_room_for_all(Team::Lock& lock, const Usage& batch, unsigned member);
  Room await_room(Team::Lock& lock, const Usage& next, unsigned member);
  void start_spill(Team::Lock& lock, SpillTrigger trigger);
  void await_spill(Team::Lock& lock, unsigned member, bool is_blocked = true);
  void note_fill();
  [[nodiscard]] std::size_t longest_storable_bytes() const;

  const CollectorOptions& options_;
  Team& team_;
  Spiller& spiller_;
  Meter& meter_;
  Ring ring_;
  std::optional<InputPosition> stored_to_;  // Nothing while a chunk is stored only in part.
  std::uint64_t next_ticket_ = 0;
  std::uint64_t turn_ = 0;
  unsigned writers_ = 0;  // Reserved in the ring and not filled in yet.
  std::size_t longest_record_bytes_ = 0;
  bool is_stalled_ = false;
  double blocked_seconds_ = 0;
};

}  // namespace spillway
