// Orders rows along a Hilbert curve, so that rows which are near in the order are near in each of
// several columns.
//
// A row's coordinates are the ranks of its values in a sample, and not the values themselves. So
// every column is cut into parts with equally many rows, whatever its type and however skewed.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "libsort/base/scramble.h"

namespace spillway {

// Where the curve passes `point`, whose coordinates have `bits` each and 64 at most together. It
// overwrites them.
std::uint64_t hilbert_index(std::span<std::uint32_t> point, unsigned bits);

// It takes each column's values as keys whose bytes are their order. What it gives depends only on
// the rows and their order, and never on the memory or the threads.
class HilbertOrder {
 public:
  static constexpr std::size_t kMostColumns = 8;

  // What it takes at most.
  static constexpr std::size_t memory_bytes(std::size_t columns) {
    return columns * kMostSampledRows * (sizeof(std::string) + kMostKeyBytes);
  }

  struct Column {
    std::vector<std::string> keys;      // Of the sampled rows. In the end distinct, and in order.
    std::vector<std::uint64_t> heads;   // Their first bytes, which settle most comparisons.
    std::vector<std::uint32_t> before;  // How many sampled rows precede each, and then all.
  };

  explicit HilbertOrder(std::size_t columns) : columns_(columns) {}
  // From the columns() of one whose sample has ended.
  explicit HilbertOrder(std::vector<Column> columns) : columns_(std::move(columns)) {}

  // Is asked of each row in turn. If it says so, add() takes that row's keys.
  [[nodiscard]] bool wants_next() { return (draw_ = scramble(++rows_)) <= most_draw_; }
  void add(std::span<const std::string> keys);
  void end_sample();

  // After that, and thread-safe.
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::uint32_t rank(std::size_t column, std::string_view key) const;
  [[nodiscard]] std::uint64_t index(std::span<std::uint32_t> ranks) const {
    return hilbert_index(ranks, bits());
  }

 private:
  static constexpr std::size_t kMostSampledRows = 16384;
  static constexpr std::size_t kMostKeyBytes = 96;  // Keys that differ only later share a rank.

  [[nodiscard]] unsigned bits() const {
    return std::min(16U, 64 / static_cast<unsigned>(columns_.size()));
  }

  std::vector<Column> columns_;
  // A row is in the sample while its draw is at most this, which halves whenever the sample is
  // full.
  std::uint64_t most_draw_ = UINT64_MAX;
  std::vector<std::uint64_t> draws_;
  std::uint64_t draw_ = 0;
  std::uint64_t rows_ = 0;
};

}  // namespace spillway
