// Combines identical short records before they cost a place in the ring.
//
// A word count emits the same few records over and over. Counting them in a table takes a fraction
// of the time that sorting them does. When a record has to make way, the combiner is given its
// value as many times as it came, so this suits any combiner that keeps no state.
#pragma once

#include <spillway/mapreduce.h>

#include "libsort/base/bytes.h"
#include "libsort/base/pages.h"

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
  static constexpr std::size_t kMostRecordBytes = 26;
  static constexpr std::size_t kMostWaiting = 64;

  struct Slot {
    std::array<char, kMostRecordBytes> bytes{};  // The key, the value, and zeros.
    std::uint8_t key_bytes = 0;
    std::uint8_t value_bytes = 0;
    std::uint32_t count = 0;
  };
  // One cache line.
  using Set = std::array<Slot, 2>;

  void count_waiting();
  void count_in(Set& set, const Slot& record);
  void evict(Slot& slot);
  void judge_window();

  const std::unique_ptr<Reducer> combiner_;
  Output& output_;
  const int set_bits_;
  Pages memory_;
  std::array<Slot, kMostWaiting> waiting_;
  std::size_t waiting_count_ = 0;
  std::uint64_t absorbed_ = 0;
  std::uint64_t absorbed_before_window_ = 0;
  std::uint64_t looked_up_ = 0;
  std::uint64_t left_to_bypass_ = 0;
};

}  // namespace spillway::mapreduce
