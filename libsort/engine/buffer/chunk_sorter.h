// Sorts chunks of input, each on its member's own stage, and brings them into the ring.
#pragma once

#include "libsort/engine/buffer/admission.h"
#include "libsort/engine/buffer/packed_stage.h"
#include "libsort/records/record_reader.h"

namespace spillway {

class ChunkSorter {
 public:
  // One member's chunk in hand, from begin() to end().
  struct Producer {
    Producer(const Schema& schema, const StageOptions& options, unsigned its_member,
             Allocator* allocator, SeenRecords* seen)
        : member(its_member), stage(schema, options, allocator, seen) {
      if (schema.packing != nullptr) packed.emplace(*schema.packing, options.combiner, stage);
    }
    unsigned member;
    Stage stage;
    std::optional<PackedStage> packed;
    Chunk chunk;
    std::uint64_t ticket = 0;
    // A long record's buffer is borrowed from the ring, so nobody may fill that until it is freed.
    bool keeps_turn = false;
  };

  // Records that the bounds of a producer's stage describe.
  struct Load {
    const char* bytes = nullptr;
    std::size_t terminator_bytes = 0;
    std::size_t records = 0;
    bool ends_chunk = true;
    // If they are not the input's own: what they were made from, and the room that there was.
    std::optional<Extent> input;
    std::size_t most_bytes = SIZE_MAX;
  };

  // Borrows all.
  ChunkSorter(const Schema& schema, const CollectorOptions& options, Team& team,
              Admission& admission, const Spiller& spiller, Meter& meter, Allocator* allocator);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  // Only that member may use it.
  Producer& producer(unsigned member);
  void free_producers() {
    producers_.clear();
    seen_.reset();
  }

  // Records that are not packed have gone before all that will come. Where it can be seen, ties go
  // to packed records, so from then on there must be none.
  void note_unpacked() {
    if (!schema_.is_total()) packs_ = false;
  }

  void begin(const Team::Lock& /*lock*/) { ++chunks_in_hand_; }
  void sort(Producer& producer, const Load& load);
  void end(const Team::Lock& lock, const Producer& producer);

  // Both need the team's lock.
  [[nodiscard]] bool is_idle() const { return chunks_in_hand_ == 0; }
  // Of such input as was last seen, this much fills a stage.
  [[nodiscard]] std::size_t fitting_bytes() const { return fitting_bytes_; }

 private:
  std::optional<std::size_t> sort_packed(Producer& producer, const Load& load);
  void sort_unpacked(Producer& producer, const Load& load);
  void note_fill(const Stage& stage, const Load& load, std::size_t first, std::size_t next,
                 std::size_t words);

  const Schema& schema_;
  const CollectorOptions& options_;
  Team& team_;
  Admission& admission_;
  const Spiller& spiller_;
  Meter& meter_;
  Allocator* const allocator_;
  std::atomic<bool> packs_;
  std::unique_ptr<SeenRecords> seen_;
  std::vector<std::unique_ptr<Producer>> producers_;

  // Guarded by the team's lock.
  unsigned chunks_in_hand_ = 0;
  std::size_t fitting_bytes_;
};

}  // namespace spillway
