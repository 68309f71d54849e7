// The last merge as a cursor that is pulled, while other members merge the ranges ahead of it.
//
// A lane is a cursor and a buffer, and holds one range from when it is claimed until it has been
// read. A range that overflows its buffer is finished by the reader, straight from the lane's
// cursor, and so is one that nobody has claimed yet. So skewed keys cost no memory, and one thread
// copies nothing.
#pragma once

#include "libsort/merge/range_merge.h"
#include "libsort/sort/context.h"

namespace spillway {

// Member 0 only. The team must be stopped before it is destroyed.
class MergeAhead {
 public:
  // Borrows both, and splits the merge if `memory_bytes` has room for several lanes.
  MergeAhead(Context& context, RangeMerge& merge, std::size_t memory_bytes);

  // The record is valid until the next call, and slack follows it. The end frees all memory.
  bool next(std::string_view& record) {
    if (at_ != end_) {
      record = {at_ + sizeof(Size), load<Size>(at_)};
      at_ = record.end();
      return true;
    }
    return (rest_ != nullptr && rest_->next(record)) || next_from_lanes(record);
  }

  [[nodiscard]] unsigned threads() const { return std::min(lane_count_, context_.plan.threads); }
  [[nodiscard]] std::size_t memory_bytes() const {
    return lane_count_ * (lane_bytes_ + buffer_bytes_);
  }

 private:
  using Size = std::uint32_t;  // Precedes each record in a buffer.

  struct Lane {
    Lane(Context& context, RangeMerge& merge, bool is_alone);

    Workspace own_workspace;
    RangeCursor cursor;
    std::size_t range = 0;
    Pages buffer;
    std::size_t buffered_bytes = 0;
    std::optional<std::string_view> overflow;  // The record that the buffer had no room for.
    bool is_ready = false;
  };

  bool next_from_lanes(std::string_view& record);
  bool move_to_next_range();
  Lane& claim(const Team::Lock& lock);
  void post_fills(const Team::Lock& lock);
  void fill_next();
  void fill(Lane& lane) const;

  Context& context_;
  RangeMerge& merge_;
  const std::size_t lane_bytes_;
  std::size_t buffer_bytes_ = 0;
  unsigned lane_count_ = 1;
  std::deque<Lane> lanes_;

  Lane* current_ = nullptr;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  RangeCursor* rest_ = nullptr;

  // Guarded by the team's lock.
  std::vector<Lane*> free_;
  std::deque<Lane*> ahead_;  // In the order of their ranges.
  std::size_t claimed_ = 0;
  std::size_t posted_ = 0;
};

}  // namespace spillway
