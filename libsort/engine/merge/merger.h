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
//
// A successor whose code is less than all on the path wins without changing the tree. So once a
// source has won a few times in a row, its stretch is taken at one comparison a record.
#pragma once

#include <span>
#include <vector>

#include "libsort/engine/merge/sorted_input.h"
#include "libsort/records/sorted_record.h"

namespace spillway {

class Merger {
 public:
  explicit Merger(const Schema& schema) : schema_(schema) {}

  // Borrows the sources, in input order. The first `long_sources` get half of the tree to
  // themselves, so that the records of a few runs do not climb past hundreds of batches.
  void open(std::span<Source* const> sources, std::size_t long_sources = 0);

  // Lets a source that has no other left to compete with spare itself the work on keys. Its records
  // may then have kUnknownCode.
  void allow_unknown_codes() { needs_codes_ = false; }

  // The next records, at most `most` and at least one, or none at the end. They are valid until the
  // next call, and the caller may change the list.
  std::span<SortedRecord> take(std::uint64_t most);

 private:
  struct Player {
    Code code = kCodeLimit;
    std::uint32_t cursor = 0;
  };
  struct alignas(64) Cursor {
    const Entry* entry = nullptr;
    const Entry* end = nullptr;
    Code next_code = 0;  // That of entry[1], so that a replay need not wait for two loads in a row.
    const char* records = nullptr;
    const Word* words = nullptr;
    Source* source = nullptr;
    std::uint32_t leaf = 0;
  };
  template <typename Keys>
  class Tree;

  static bool refill(Cursor& cursor, bool needs_keys);
  Player play_subtree(std::size_t at, std::size_t leaves, std::size_t first, std::size_t last);
  Player play_first_match(std::size_t at, Player a, Player b);

  const Schema& schema_;

  std::vector<Cursor> cursors_;
  // The tree is a heap from index 1. All paths in each half are as long, so that their ends can be
  // foreseen. It is two arrays because compilers move a pair through a vector register, which is
  // slower.
  std::vector<std::uint32_t> losers_;
  std::vector<Code> loser_codes_;
  bool needs_codes_ = true;
  Player winner_;
  bool is_winner_used_up_ = false;  // Its batch has been taken, and it has not been replayed.
  std::array<SortedRecord, kRecordsPerBatch> taken_;
};

}  // namespace spillway
