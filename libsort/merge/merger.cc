#include "libsort/merge/merger.h"

#include <bit>

namespace spillway {

void Merger::open(std::span<const std::unique_ptr<Source>> sources) {
  cursors_.clear();
  for (const std::unique_ptr<Source>& source : sources) {
    Cursor cursor{.source = source.get()};
    if (!refill(cursor)) continue;
    look_ahead(cursor);
    cursors_.push_back(cursor);
  }
  leaves_ = std::bit_ceil(cursors_.size());
  losers_.resize(leaves_);
  loser_codes_.resize(leaves_);
  winner_ = play_subtree(1);
}

// First records are all coded against a key that precedes everything.
Merger::Player Merger::play_subtree(std::size_t at) {
  if (at >= leaves_) {
    const auto number = static_cast<std::uint32_t>(at - leaves_);
    if (number >= cursors_.size()) return {kCodeLimit + number, number};
    const Cursor& cursor = cursors_[number];
    return {schema_.order.code(cursor.batch.keyed(cursor.entry, schema_), 0), number};
  }
  Player winner = play_subtree(2 * at);
  Player loser = play_subtree(2 * at + 1);
  if (loser.code < winner.code) std::swap(winner, loser);
  losers_[at] = loser.cursor;
  loser_codes_[at] = loser.code;
  if (loser.code == winner.code) winner.cursor = break_tie(winner.cursor, at);
  return winner;
}

bool Merger::refill(Cursor& cursor) {
  cursor.batch = cursor.source->next();
  cursor.entry = cursor.batch.entries;
  cursor.end = cursor.batch.end();
  if (cursor.batch.size == 0) return false;
  cursor.next_code = cursor.entry->code;
  return true;
}

std::uint32_t Merger::break_tie(std::uint32_t rising, std::size_t at) {
  const Order& order = schema_.order;
  std::uint32_t winner = std::min(rising, losers_[at]);
  std::uint32_t loser = winner ^ rising ^ losers_[at];
  Code code = loser;
  if (!order.proves_equal(loser_codes_[at])) {
    const Keyed earlier = cursors_[winner].batch.keyed(cursors_[winner].entry, schema_);
    const Keyed later = cursors_[loser].batch.keyed(cursors_[loser].entry, schema_);
    const Order::Difference difference =
        order.compare(earlier, later, code_index(loser_codes_[at]));
    if (difference.sign != 0) {
      // Coding both is cheaper than a branch on which one lost.
      const Code both = order.code(earlier, difference.index) ^ order.code(later, difference.index);
      const Code swap = -static_cast<Code>(difference.sign > 0);
      code = order.code(later, difference.index) ^ (both & swap);
      const auto change = static_cast<std::uint32_t>((winner ^ loser) & swap);
      winner ^= change;
      loser ^= change;
    }
  }
  losers_[at] = loser;
  loser_codes_[at] = code;
  return winner;
}

}  // namespace spillway
