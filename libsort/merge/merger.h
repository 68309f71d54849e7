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

#include "libsort/merge/sorted_input.h"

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
      code = cursor.next_code;
      look_ahead(cursor);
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
      play(code, rising, codes[at], losers[at]);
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
    Code next_code = 0;  // That of entry[1], so that a pop need not wait for two loads in a row.
    Batch batch;
    Source* source = nullptr;
  };

  // Leaves the smaller code rising. Who wins is a coin toss, so this must not branch, and compilers
  // cannot be trusted with that.
  static void play(Code& rising_code, std::uint32_t& rising, Code& node_code, std::uint32_t& node) {
    Code code = node_code;
    std::uint32_t cursor = node;
#ifdef __x86_64__
    const Code old_code = rising_code;
    const std::uint32_t old_cursor = rising;
    asm("cmp %[old_code], %[code]\n"
        "cmovb %[code], %[rising_code]\n cmovb %[cursor], %[rising]\n"
        "cmovb %[old_code], %[code]\n cmovb %[old_cursor], %[cursor]"
        : [rising_code] "+&r"(rising_code), [rising] "+&r"(rising), [code] "+&r"(code),
          [cursor] "+&r"(cursor)
        : [old_code] "r"(old_code), [old_cursor] "r"(old_cursor)
        : "cc");
#else
    const Code swap = -static_cast<Code>(code < rising_code);
    const Code code_change = (code ^ rising_code) & swap;
    const std::uint32_t cursor_change = (cursor ^ rising) & static_cast<std::uint32_t>(swap);
    code ^= code_change;
    cursor ^= cursor_change;
    rising_code ^= code_change;
    rising ^= cursor_change;
#endif
    node_code = code;
    node = cursor;
  }

  // Hundreds of batches are read at once, more than the processor's own prefetcher follows.
  static void look_ahead(Cursor& cursor) {
    cursor.next_code = cursor.entry[cursor.entry + 1 != cursor.end ? 1 : 0].code;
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
  std::size_t leaves_ = 0;  // A power of two, so that every path is as long, and its end foreseen.
  Player winner_;
};

}  // namespace spillway
