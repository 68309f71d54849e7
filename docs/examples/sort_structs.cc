// Sorts 2 million structs, 48 MB of them, in 16 MiB of memory.
#include <spillway/struct_sorter.h>

#include <iostream>

struct Trade {
  std::int64_t time;
  double price;
  std::uint64_t account;
};

auto dearest_first(const Trade& trade) {
  return std::tuple(spillway::Descending(trade.price), trade.time);
}

int main() {
  spillway::StructSorter<Trade, dearest_first> sorter({.settings = {.memory_bytes = 16 << 20}});
  for (std::int64_t i = 0; i < 2'000'000; ++i) {
    sorter.add({i, static_cast<double>(i * 7919 % 10'007) / 100, std::uint64_t(i % 97)});
  }
  sorter.finish();
  for (int place = 1; const std::optional<Trade> trade = sorter.next(); ++place) {
    if (place <= 2) std::cout << trade->price << " at " << trade->time << '\n';
  }
  std::cout << (sorter.stats().spills.empty() ? "in memory" : "spilled") << '\n';
}
