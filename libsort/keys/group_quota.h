// Passes the first few records of each group, as they go by in order.
#pragma once

#include <algorithm>
#include <span>

#include "libsort/keys/word.h"

namespace spillway {

struct GroupLimit {
  std::uint64_t records = UINT64_MAX;
  bool counts_repeats = true;  // Unless a combiner is going to drop them.

  [[nodiscard]] bool is_set() const { return records != UINT64_MAX; }
};

// It needs an order that marks its groups. A record's code tells whether it starts one. Leaving
// out the end of a group leaves the next record's code as it was.
class GroupQuota {
 public:
  explicit GroupQuota(const GroupLimit& limit) : limit_(limit) {}

  bool admits(Code code, std::span<const Word> words) {
    if (code_index(code) < group_words_) {
      const auto last = std::ranges::find_if(words, [](Word word) { return word >= kEndsGroup; });
      group_words_ = last - words.begin() + 1;
      seen_ = 0;
    }
    seen_ += limit_.counts_repeats || code >= kLeastCode || seen_ == 0 ? 1 : 0;
    return seen_ <= limit_.records;
  }

 private:
  GroupLimit limit_;
  std::size_t group_words_ = SIZE_MAX;
  std::uint64_t seen_ = 0;
};

}  // namespace spillway
