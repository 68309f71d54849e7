// The order of an enum, which each batch or row group declares anew by its dictionary.
//
// A dictionary may leave values out, and may bring new ones wherever that leaves no doubt about
// their place. A rank never changes, since rows have been sorted by it, so ranks have gaps.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace spillway::columnar {

class DeclaredOrder {
 public:
  // Takes the codes of a dictionary, in its order. Codes count from 0 as values are first met.
  // Returns false, and is then of no use, unless all dictionaries so far give one order together.
  [[nodiscard]] bool merge(std::span<const std::uint32_t> codes);

  [[nodiscard]] std::int64_t rank(std::uint32_t code) const { return values_[code].rank; }
  [[nodiscard]] std::vector<std::uint32_t> codes_in_order() const;

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct Value {
    std::int64_t rank = 0;
    std::uint32_t next = kNone;
  };

  [[nodiscard]] bool insert(std::uint32_t count, std::uint32_t before, std::uint32_t after);

  std::vector<Value> values_;  // By code.
  std::uint32_t first_ = kNone;
};

}  // namespace spillway::columnar
