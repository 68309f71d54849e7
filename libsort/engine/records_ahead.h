// The last merge, a record at a time, while other members merge the slices ahead.
#pragma once

#include "libsort/engine/merge_ahead.h"

namespace spillway {

// As MergeAhead.
class RecordsAhead {
 public:
  RecordsAhead(Context& context, SlicedMerge& merge, std::size_t memory_bytes);

  // The record is valid until the next call, and slack follows it. The end frees all memory.
  bool next(std::string_view& record) {
    if (at_ != end_) {
      head_ = load<Head>(at_);
      record = {at_ + sizeof(Head), head_ / 2};
      at_ = record.end();
      return true;
    }
    return (rest_ != nullptr && rest_->next(record)) || next_from_slices(record);
  }
  // As a MergeCursor's, if the merge keeps keys whole.
  [[nodiscard]] bool repeats() const {
    return rest_ != nullptr ? rest_->repeats() : head_ % 2 != 0;
  }

  [[nodiscard]] MergeAhead& slices() { return slices_; }

 private:
  // Precedes each record in a buffer: twice its size, plus 1 if it repeats a key.
  using Head = std::uint32_t;
  struct Buffer;

  bool next_from_slices(std::string_view& record);

  MergeAhead slices_;
  MergeAhead::SliceMerger* merger_ = nullptr;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  Head head_ = 0;
  MergeCursor* rest_ = nullptr;  // The merger's, once its buffer has been read.
};

}  // namespace spillway
