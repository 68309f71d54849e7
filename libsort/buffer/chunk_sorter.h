// Sorts chunks of input, each on its member's own stage, and brings them into the ring.
#pragma once

#include "libsort/buffer/admission.h"
#include "libsort/records/record_reader.h"

namespace spillway {

class ChunkSorter {
 public:
  // One member's chunk in hand, from begin() to end().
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

  // Borrows all.
  ChunkSorter(const Schema& schema, const CollectorOptions& options, Team& team,
              Admission& admission, const Spiller& spiller, Meter& meter, Allocator* allocator);

  // Only that member may use it.
  Producer& producer(unsigned member);
  void free_producers() { producers_.clear(); }

  void begin(const Team::Lock& /*lock*/) { ++chunks_in_hand_; }
  // The stage's bounds describe that many records of the producer's chunk.
  void sort(Producer& producer, std::size_t terminator_bytes, std::size_t records, bool ends_chunk);
  void end(const Team::Lock& lock, const Producer& producer);

  // Both need the team's lock.
  [[nodiscard]] bool is_idle() const { return chunks_in_hand_ == 0; }
  // Of such input as was last seen, this much fills a stage.
  [[nodiscard]] std::size_t fitting_bytes() const { return fitting_bytes_; }

 private:
  const Schema& schema_;
  const CollectorOptions& options_;
  Team& team_;
  Admission& admission_;
  const Spiller& spiller_;
  Meter& meter_;
  Allocator* const allocator_;
  std::vector<std::unique_ptr<Producer>> producers_;

  // Guarded by the team's lock.
  unsigned chunks_in_hand_ = 0;
  std::size_t fitting_bytes_;
};

}  // namespace spillway
