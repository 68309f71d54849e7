// Brings records into the ring, on all threads at once: from readers, or from adders.
//
// An adder's chunk gets its ticket as it joins the queue, and the queue is served in order, and
// only by members with nothing else in hand. So whoever waits for a turn waits only for chunks that
// are being worked on.
#pragma once

#include "libsort/engine/buffer/chunk_reader.h"

namespace spillway {

// Writes records whose places an adder has reserved. The member that sorts them runs it, while they
// come into its cache, unless the adder wants to be done with their source sooner. Thread-safe.
class LateWrite {
 public:
  explicit LateWrite(std::function<void()> write) : write_(std::move(write)) {}

  // Returns when they have been written, by this thread or another.
  void complete() {
    const std::lock_guard lock(mutex_);
    if (write_) std::exchange(write_, nullptr)();
  }

 private:
  std::mutex mutex_;
  std::function<void()> write_;
};

// Records that an Adder has gathered.
struct AddedChunk {
  explicit AddedChunk(Allocator* allocator) : bytes(allocator), bounds(allocator) {}

  Pages bytes;
  Pages bounds;  // As a stage's.
  std::size_t records = 0;
  std::uint64_t ticket = 0;
  std::shared_ptr<LateWrite> late_write;  // Null if all are written.
};

// Calls that take a member are for any member or adder, and the others for member 0.
class Collector {
 public:
  // Borrows all but the options.
  Collector(const Schema& schema, const CollectorOptions& options, Team& team, Spiller& spiller,
            Meter& meter, Allocator* allocator);

  // Adds all of the readers' records.
  void read(const ChunkSources& sources) {
    ChunkReader(sources, options_, team_, admission_, sorter_, meter_).read_all();
  }

  // For adders. A chunk has room for at least `record_bytes`.
  std::unique_ptr<AddedChunk> empty_chunk(std::size_t record_bytes, unsigned member);
  void submit(std::unique_ptr<AddedChunk> chunk, unsigned member);
  [[nodiscard]] bool is_long(const AddedChunk& chunk) const {
    return chunk.bytes.size() > options_.chunk_bytes;
  }
  // What adders submit from now on was made by the sort itself, and so does not count as input.
  void stop_counting_input() { counts_input_ = false; }

  // Says that a run of records that are not packed precedes all that will be added.
  void note_unpacked() { sorter_.note_unpacked(); }

  // Spills all that has been submitted and frees the ring's memory. Returns how much that was.
  std::size_t spill_now(unsigned member);

  // Ends the input, waits for the running spill, and frees all memory but that of batches().
  void finish();
  // After finish(): drops those too.
  void clear();

  [[nodiscard]] const std::vector<Batch>& batches() const { return admission_.ring().filling(); }
  [[nodiscard]] std::size_t held_bytes() const { return admission_.ring().held_bytes(); }
  [[nodiscard]] std::size_t longest_record_bytes() const {
    return admission_.longest_record_bytes();
  }
  // Both are thread-safe.
  [[nodiscard]] std::size_t resident_bytes() const;
  [[nodiscard]] double blocked_seconds() const;

 private:
  void sort_oldest(Team::Lock& lock, unsigned member);
  void take_turn(Team::Lock& lock, unsigned member);

  const CollectorOptions options_;
  Team& team_;
  Meter& meter_;
  Allocator* const allocator_;
  Admission admission_;
  ChunkSorter sorter_;

  // Guarded by the team's lock.
  std::deque<std::unique_ptr<AddedChunk>> queued_;  // In the order of their tickets.
  std::vector<std::unique_ptr<AddedChunk>> spare_;
  std::size_t posted_tasks_ = 0;
  std::atomic<bool> counts_input_ = true;
};

}  // namespace spillway
