// Combines identical short records before they cost a place in the ring.
//
// A word count emits the same few records over and over. Counting them in a table takes a fraction
// of the time that sorting them does. When the cache is full, the combiner is given each
// value as many times as it came, so this suits any combiner that keeps no state.
#pragma once

#include <spillway/mapreduce.h>

#include "libsort/engine/buffer/repeat_cache.h"

namespace spillway::mapreduce {

class RepeatTable {
 public:
  // Borrows `output`, which gets every record in the end, combined or not.
  RepeatTable(std::size_t bytes, std::unique_ptr<Reducer> combiner, Output& output);

  void add(std::string_view key, std::string_view value);
  void flush();

  // How many records were counted onto another.
  [[nodiscard]] std::uint64_t absorbed() const { return absorbed_; }

 private:
  // The size of the key, the key and the value.
  using Pair = std::array<char, 64>;

  void count_waiting();
  void give(std::string_view pair, std::uint32_t count);
  void give_all();
  void judge_window();

  const std::unique_ptr<Reducer> combiner_;
  Output& output_;
  RepeatCache cache_;                                  // A pair's note is its count.
  std::array<Pair, RepeatCache::kGroup + 1> pairs_{};  // The last is slack.
  std::array<std::string_view, RepeatCache::kGroup> waiting_;
  std::size_t waiting_count_ = 0;
  std::uint64_t absorbed_ = 0;
  std::uint64_t absorbed_before_window_ = 0;
  std::uint64_t looked_up_ = 0;
  std::uint64_t left_to_bypass_ = 0;
};

}  // namespace spillway::mapreduce
