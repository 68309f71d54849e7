#pragma once

#include "libsort/engine/records_ahead.h"

namespace spillway {

// The records of one slice, or of all as other threads merge ahead, for a reader that takes either.
class MergedRecords {
 public:
  explicit MergedRecords(MergeCursor& slice) : slice_(&slice) {}
  explicit MergedRecords(RecordsAhead& all) : all_(&all) {}

  bool next(std::string_view& record) {
    const bool has_record = all_ ? all_->next(record) : slice_->next(record);
    given_ += has_record ? 1 : 0;
    return has_record;
  }
  [[nodiscard]] bool repeats() const { return all_ ? all_->repeats() : slice_->repeats(); }
  [[nodiscard]] std::uint64_t given() const { return given_; }

 private:
  MergeCursor* slice_ = nullptr;
  RecordsAhead* all_ = nullptr;
  std::uint64_t given_ = 0;
};

}  // namespace spillway
