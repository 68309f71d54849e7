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
    std::uint32_t rising = winner_.cursor;
    Cursor& cursor = cursors_[rising];
    Code code = kCodeLimit + rising;
    if (++cursor.entry != cursor.end || refill(cursor)) [[likely]] {
      code = cursor.entry->code;
      prefetch(cursor);
      if (code == kSameKey) {
        winner_.code = kSameKey;
        return;
      }
    }

    Code* const codes = loser_codes_.data();
    std::uint32_t* const losers = losers_.data();
    for (std::size_t at = (leaves_ + rising) / 2; at > 0; at /= 2) {
      const Code waiting = codes[at];
      if (waiting == code) [[unlikely]] {
        rising = break_tie(rising, at);
        continue;
      }
      // Who wins is a coin toss, so this swaps with a mask where a branch would be mispredicted.
      const Code swap = -static_cast<Code>(waiting < code);
      const Code code_change = (waiting ^ code) & swap;
      const std::uint32_t cursor_change = (losers[at] ^ rising) & static_cast<std::uint32_t>(swap);
      codes[at] = waiting ^ code_change;
      losers[at] ^= cursor_change;
      code ^= code_change;
      rising ^= cursor_change;
    }
    winner_ = {code, rising};
  }

 private:
  struct Player {
    Code code = kCodeLimit;
    std::uint32_t cursor = 0;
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
  // Plays `rising` against the loser at node `at`, which has the same code. Returns the winner,
  // whose code stays as it is.
  std::uint32_t break_tie(std::uint32_t rising, std::size_t at);
  Player play_subtree(std::size_t at);

  const Schema& schema_;
  std::vector<Cursor> cursors_;
  // The tree is a heap from index 1, whose leaves would follow it. It is two arrays because
  // compilers move a pair through a vector register, which is slower.
  std::vector<std::uint32_t> losers_;
  std::vector<Code> loser_codes_;
  std::size_t leaves_ = 0;
  Player winner_;
};

}  // namespace spillway
