#include "libsort/merge/merger.h"

namespace spillway {

void Merger::open(std::span<const std::unique_ptr<Source>> sources) {
  cursors_.clear();
  for (const std::unique_ptr<Source>& source : sources) {
    Cursor cursor{.source = source.get()};
    if (refill(cursor)) cursors_.push_back(cursor);
  }
  leaves_ = cursors_.size();
  losers_.resize(leaves_);
  winner_ = leaves_ == 0 ? Node() : play_subtree(1);
}

// First records are all coded against a key that precedes everything.
Merger::Node Merger::play_subtree(std::size_t at) {
  if (at >= leaves_) {
    const Cursor& cursor = cursors_[at - leaves_];
    return {schema_.order.code(cursor.batch.keyed(cursor.entry, schema_), 0), at - leaves_};
  }
  Node winner = play_subtree(2 * at);
  Node& loser = losers_[at] = play_subtree(2 * at + 1);
  if (loser.code == winner.code) {
    winner.cursor = break_tie(winner, loser);
  } else if (loser.code < winner.code) {
    std::swap(winner, loser);
  }
  return winner;
}

bool Merger::refill(Cursor& cursor) {
  cursor.batch = cursor.source->next();
  cursor.entry = cursor.batch.entries;
  cursor.end = cursor.batch.end();
  return cursor.batch.size > 0;
}

std::size_t Merger::break_tie(Node rising, Node& waiting) const {
  const std::size_t earlier = std::min(rising.cursor, waiting.cursor);
  const std::size_t later = std::max(rising.cursor, waiting.cursor);
  const Keyed a = cursors_[earlier].batch.keyed(cursors_[earlier].entry, schema_);
  const Keyed b = cursors_[later].batch.keyed(cursors_[later].entry, schema_);
  const Order::Difference difference = schema_.order.compare(a, b, code_index(rising.code));
  if (difference.sign == 0) {
    waiting = {later, later};
    return earlier;
  }
  const bool earlier_wins = difference.sign < 0;
  waiting = {schema_.order.code(earlier_wins ? b : a, difference.index),
             earlier_wins ? later : earlier};
  return earlier_wins ? earlier : later;
}

}  // namespace spillway
