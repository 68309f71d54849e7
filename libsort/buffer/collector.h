// Brings records into the ring, on all threads at once, and decides when to spill.
//
// A producer takes the next chunk of input together with a ticket, and sorts it on its own stage.
// Then it waits for its ticket's turn to reserve ring space, so that batches lie in input order,
// which is what makes the sort stable. Only the taking and the reserving are serial.
//
// Crossing the threshold starts a spill and blocks nobody. Members other than the caller work on a
// spill in preference to collecting; the caller goes on collecting until the ring is full.
#pragma once

#include <functional>

#include "libsort/base/meter.h"
#include "libsort/base/team.h"
#include "libsort/buffer/stage.h"
#include "libsort/records/record_reader.h"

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
  virtual void write_alone(std::string_view keyed_part, std::string_view trailer,
                           const std::optional<InputPosition>& end, unsigned member) = 0;
  // Records after this one cannot be wanted. Null while any may be.
  [[nodiscard]] virtual std::shared_ptr<const Cutoff> cutoff(const Team::Lock& lock) const = 0;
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
  unsigned members = 1;  // Of the team, and its guests.
  bool has_limit = false;
  bool spills_between_chunks = false;  // Where it can, so that spills have an end in the input.
  StageOptions stage;
};

// Records that an Adder has gathered.
struct AddedChunk {
  explicit AddedChunk(Allocator* allocator) : bytes(allocator), bounds(allocator) {}

  Pages bytes;
  Pages bounds;  // As a stage's.
  std::size_t records = 0;
  std::uint64_t ticket = 0;
};

// Calls that take a member are for any member or guest, and the others for member 0.
class Collector {
 public:
  Collector(const Schema& schema, const CollectorOptions& options, Team& team, Spiller& spiller,
            Meter& meter, Allocator* allocator);

  // For adders. A chunk has room for at least `record_bytes`.
  std::unique_ptr<AddedChunk> empty_chunk(std::size_t record_bytes, unsigned member);
  void submit(std::unique_ptr<AddedChunk> chunk, unsigned member);
  [[nodiscard]] bool is_long(const AddedChunk& chunk) const {
    return chunk.bytes.size() > options_.chunk_bytes;
  }
  // Spills all that has been submitted and frees the ring's memory. Returns how much that was.
  std::size_t spill_now(unsigned member);

  // Adds all of the readers' records. Several readers work side by side, and their chunks count as
  // arriving in whatever order they are ready. `expected_bytes` may be 0. If members have
  // queues, each loads its own chunks where it can, and may keep a file open meanwhile.
  using QueueOfMember = std::function<IoQueue&(unsigned member)>;
  void read(std::span<RecordReader* const> readers, std::uint64_t expected_bytes,
            const QueueOfMember& queue_of);

  // Ends the input, waits for the running spill, and frees all memory but that of batches().
  void finish();
  // After finish(): drops those too.
  void clear();

  [[nodiscard]] const std::vector<Batch>& batches() const { return ring_.filling(); }
  [[nodiscard]] std::size_t held_bytes() const { return ring_.held_bytes(); }
  // Both are thread-safe.
  [[nodiscard]] std::size_t resident_bytes() const;
  [[nodiscard]] double blocked_seconds() const;

 private:
  struct Producer {
    Producer(const Schema& schema, const StageOptions& options, unsigned its_member,
             Allocator* allocator)
        : member(its_member), stage(schema, options, allocator) {}
    unsigned member;
    Stage stage;
    Chunk chunk;
    std::uint64_t ticket = 0;
    // A long record's buffer is borrowed from the ring, so nobody may fill that until it is freed.
    bool keeps_turn = false;
  };

  struct Lane {
    RecordReader* reader = nullptr;
    std::optional<unsigned> member;  // The one that is reading from it.
    bool ended = false;
  };

  Producer& producer(unsigned member);
  bool take_chunk(Producer& producer, bool may_load_it);
  void collect_chunk(Producer& producer, const RecordFraming& framing);
  void collect_oldest(Team::Lock& lock, unsigned member);
  void collect(Producer& producer, std::size_t terminator_bytes, std::size_t records,
               bool ends_chunk);
  void end_chunk(const Team::Lock& lock, const Producer& producer);
  void await_long_reader(Team::Lock& lock, unsigned member);
  void take_turn(Team::Lock& lock, unsigned member);
  void await_turn(Team::Lock& lock, unsigned member, std::uint64_t ticket);
  void pass_turn();
  void store(Team::Lock& lock, Producer& producer, bool ends_chunk);
  void await_room_for_all(Team::Lock& lock, const Usage& batch, unsigned member);
  Room await_room(Team::Lock& lock, const Usage& next, unsigned member);
  void start_spill(Team::Lock& lock, SpillTrigger trigger);
  // The wait counts as blocked unless no record is waiting for room.
  void await_spill(Team::Lock& lock, unsigned member, bool is_blocked = true);
  void drain(Team::Lock& lock, unsigned member, bool is_blocked = true);
  void note_fill();
  [[nodiscard]] std::size_t longest_storable_bytes() const;
  void make_room_for(std::size_t record_bytes, unsigned member);
  void lend_ring_to(Team::Lock& lock, std::size_t record_bytes, unsigned member);

  const Schema& schema_;
  const CollectorOptions options_;
  Team& team_;
  Spiller& spiller_;
  Meter& meter_;
  Allocator* const allocator_;
  std::vector<std::unique_ptr<Producer>> producers_;  // Each is its member's own.

  // Guarded by the team's lock.
  Ring ring_;
  std::deque<std::unique_ptr<AddedChunk>> queued_;  // In the order of their tickets.
  std::vector<std::unique_ptr<AddedChunk>> spare_;
  std::size_t waiting_chores_ = 0;
  std::vector<Lane> lanes_;
  std::optional<unsigned> long_reader_;  // The member that is reading a long record.
  std::uint64_t expected_bytes_ = 0;
  std::size_t fitting_bytes_;  // Of such input as was last seen, this much fills a stage.
  std::optional<InputPosition> stored_to_;  // Nothing while a chunk is stored only in part.
  std::uint64_t next_ticket_ = 0;
  std::uint64_t turn_ = 0;
  unsigned chunks_in_hand_ = 0;
  unsigned writers_ = 0;  // Reserved in the ring and not filled in yet.
  bool stalled_ = false;  // Collection is waiting for a spill, so everyone may as well help.
  double blocked_seconds_ = 0;
};

}  // namespace spillway
