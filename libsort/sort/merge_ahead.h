// The last merge as a cursor that is pulled, while other members merge the slices ahead of it.
//
// A lane is a cursor and a buffer, and holds one slice from when it is claimed until it has been
// read. A slice that overflows its buffer is finished by the reader, straight from the lane's
// cursor, and so is one that nobody has claimed yet. So skewed keys cost no memory, and one thread
// copies nothing.
#pragma once

#include "libsort/merge/sliced_merge.h"
#include "libsort/sort/context.h"

namespace spillway {

// Member 0 only. The team must be stopped before it is destroyed.
class MergeAhead {
 public:
  // Borrows both, and splits the merge if `memory_bytes` has room for several lanes.
  MergeAhead(Context& context, SlicedMerge& merge, std::size_t memory_bytes);

  // The record is valid until the next call, and slack follows it. The end frees all memory.
  bool next(std::string_view& record) {
    if (at_ != end_) {
      head_ = load<Head>(at_);
      record = {at_ + sizeof(Head), head_ / 2};
      at_ = record.end();
      return true;
    }
    return (rest_ != nullptr && rest_->next(record)) || next_from_lanes(record);
  }
  // As a MergeCursor's, if the merge keeps keys whole.
  [[nodiscard]] bool repeats() const {
    return rest_ != nullptr ? rest_->repeats() : head_ % 2 != 0;
  }

  [[nodiscard]] unsigned threads() const {
    return std::min(sizing_.threads, context_.plan.threads);
  }
  [[nodiscard]] std::size_t memory_bytes() const { return sizing_.memory_bytes; }

 private:
  // Precedes each record in a buffer: twice its size, plus 1 if it repeats a key.
  using Head = std::uint32_t;

  struct Lane {
    Lane(Context& context, SlicedMerge& merge, bool is_alone);

    Workspace own_workspace;
    MergeCursor cursor;
    Pages buffer;
    std::size_t buffered_bytes = 0;
    std::optional<std::string_view> overflow;  // The record that the buffer had no room for.
    bool is_ready = false;
  };

  bool next_from_lanes(std::string_view& record);
  bool move_to_next_slice();
  Lane* claim(Team::Lock& lock);
  void post_fills(const Team::Lock& lock);
  void fill_next();
  void fill(Lane& lane) const;

  Context& context_;
  const MergeSizing sizing_;
  std::deque<Lane> lanes_;

  Lane* current_ = nullptr;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  Head head_ = 0;
  MergeCursor* rest_ = nullptr;

  // Guarded by the team's lock.
  std::vector<Lane*> free_;
  std::deque<Lane*> ahead_;  // In the order of their slices.
  bool is_claiming_ = false;
  bool is_at_end_ = false;
  std::size_t posted_ = 0;
};

}  // namespace spillway
