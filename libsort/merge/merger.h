// Merges sorted sources with a tree of losers and offset-value codes.
//
// Invariant: every loser on the path of the last winner is coded against that winner, and so is the
// winner's successor in its source. Replaying the path is then a comparison of integers: the
// smaller code wins, and the loser's code is still right against it. Only equal codes make the
// merger look at records, from the word that they share on, and the loser is then coded against the
// winner.
//
// A loser whose key equals its winner's takes its source's number as its code. That ranks it before
// any real difference and in input order, which is all that stability takes.
#pragma once

#include <span>
#include <vector>

#include "libsort/format/sorted_input.h"

namespace spillway {

class Merger {
 public:
  explicit Merger(const Schema& schema) : schema_(schema) {}

  // Borrows the sources, in input order.
  void open(std::span<const std::unique_ptr<Source>> sources);

  [[nodiscard]] bool at_end() const { return winner_.code >= kCodeLimit; }
  // Valid until pop().
  [[nodiscard]] std::string_view top() const {
    const Cursor& cursor = cursors_[winner_.cursor];
    return cursor.batch.record(cursor.entry);
  }
  // True if the key of top() equals that of the record popped last.
  [[nodiscard]] bool top_repeats() const { return winner_.code < kLeastCode; }

  void pop() {
    Cursor& cursor = cursors_[winner_.cursor];
    Node rising{0, winner_.cursor};
    if (++cursor.entry != cursor.end || refill(cursor)) [[likely]] {
      rising.code = cursor.entry->code;
      prefetch(cursor);
      if (rising.code == kSameKey) {
        winner_.code = kSameKey;
        return;
      }
    } else {
      rising.code = kCodeLimit + rising.cursor;
    }

    Node* const losers = losers_.data();
    for (std::size_t at = (leaves_ + rising.cursor) / 2; at > 0; at /= 2) {
      const Node waiting = losers[at];
      if (waiting.code == rising.code) [[unlikely]] {
        rising.cursor = break_tie(rising, losers[at]);
        continue;
      }
      // Who wins is a coin toss, so this swaps with a mask where a branch would be mispredicted.
      const std::uint64_t swap = -static_cast<std::uint64_t>(waiting.code < rising.code);
      const Node change{(waiting.code ^ rising.code) & swap,
                        (waiting.cursor ^ rising.cursor) & swap};
      losers[at] = {waiting.code ^ change.code, waiting.cursor ^ change.cursor};
      rising = {rising.code ^ change.code, rising.cursor ^ change.cursor};
    }
    winner_ = rising;
  }

 private:
  struct Node {
    Code code = kCodeLimit;
    std::size_t cursor = 0;
  };
  struct alignas(64) Cursor {
    const Entry* entry = nullptr;
    const Entry* end = nullptr;
    Batch batch;
    Source* source = nullptr;
  };

  // Hundreds of batches are read at once, more than the processor's own prefetcher follows.
  static void prefetch(const Cursor& cursor) {
    const char* const next = cursor.batch.records + cursor.entry->record_end;
    __builtin_prefetch(next + 64);
    __builtin_prefetch(next + 128);
    __builtin_prefetch(cursor.batch.words + cursor.entry->words_end + 8);
    __builtin_prefetch(cursor.entry + 6);
  }

  static bool refill(Cursor& cursor);
  // Leaves the loser in `waiting`, and returns the winner's cursor. Its code stays as it is.
  std::size_t break_tie(Node rising, Node& waiting) const;
  Node play_subtree(std::size_t at);

  const Schema& schema_;
  std::vector<Cursor> cursors_;
  std::vector<Node> losers_;  // A heap from index 1, whose leaves would follow it.
  std::size_t leaves_ = 0;
  Node winner_;
};

}  // namespace spillway
