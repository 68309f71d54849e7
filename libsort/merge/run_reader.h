// Reads key ranges of a run, ahead of the merge, and frees the blocks behind it.
//
// A range starts in the last block whose first key lies before its lower cut, and ends in the last
// whose first key lies before its upper cut. Neighbouring ranges share those two blocks, so only
// the ones between them are freed.
#pragma once

#include <deque>
#include <functional>

#include "libsort/merge/sorted_input.h"
#include "libsort/spill/run_format.h"

namespace spillway {

// Calls visit() for each block of `segment` until that returns false.
void read_index(const Segment& segment, IoQueue& queue, Pages& buffer,
                const std::function<bool(const BlockInfo&)>& visit);

// Reads all of `segment`. Throws Error (corrupt) unless it is just as it was written.
void verify_segment(const Segment& segment, IoQueue& queue, Pages& buffer);

class RunReader final : public Source {
 public:
  // Borrows everything. `number` is the run's place in the merge.
  RunReader(const Schema& schema, const RunFormat& format, std::span<const Segment> segments,
            Workspace& workspace, std::size_t number);

  Extent seek(const KeyRange& range) override;
  Batch next() override;

 private:
  struct Block {
    std::uint64_t offset = 0;
    std::uint64_t frame_bytes = 0;
  };
  struct Slot {
    explicit Slot(Workspace& workspace) : buffer(workspace.allocator), transfer(*workspace.queue) {}
    Pages buffer;
    Transfer transfer;  // Declared last, so it ends before the buffer is freed.
  };
  // A place in the list of segments.
  struct Place {
    std::size_t segment = 0;
    std::uint64_t blocks_before = 0;
    Extent before;

    void advance(std::span<const Segment> segments) {
      blocks_before += segments[segment].blocks;
      before += segments[segment++].extent;
    }
  };

  [[nodiscard]] bool precedes(const BlockInfo& block, std::uint64_t position, const Cut& cut) const;
  void find_segment(const Cut& lower);
  Extent list_blocks(const Cut* lower);
  bool open_next_block();
  void read_ahead();
  void open_block(const Block& block, Slot& slot);
  Batch decode();
  [[nodiscard]] std::size_t count_before(const Cut& cut, const Batch& batch) const;
  void pass(const Segment& segment, const Block& block);
  void free_passed();

  const Schema& schema_;
  const RunFormat& format_;
  const std::span<const Segment> segments_;
  Workspace& workspace_;
  const std::size_t number_;
  std::uint64_t freeing_step_bytes_ = 0;

  const Cut* upper_ = nullptr;
  Place place_;
  std::vector<Block> blocks_;  // Of this segment and this range.
  std::uint64_t first_position_ = 0;
  bool range_ends_here_ = false;
  std::size_t opened_ = 0;  // Counts blocks_.
  std::size_t requested_ = 0;

  // The open block.
  const Segment* open_segment_ = nullptr;  // Null while it may not be freed.
  bool is_first_block_ = true;
  Block open_;
  std::string_view unread_;
  std::size_t unread_records_ = 0;
  Pages long_record_;
  std::array<char, kMaxSharedBytes + kSlackBytes> previous_{};
  std::size_t previous_size_ = 0;

  const Segment* passed_segment_ = nullptr;
  Block passed_;  // Consecutive blocks that are waiting to be freed.

  Batch found_by_seek_;
  Window window_;
  Pages plain_;
  std::deque<Slot> slots_;
};

}  // namespace spillway
