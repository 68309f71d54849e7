// Sorts 2 million structs, 48 MB of them, in 16 MiB of memory.
#include <spillway/key.h>
#include <spillway/sorter.h>

#include <cstring>
#include <iostream>

struct Trade {
  std::int64_t time;
  double price;
  std::uint64_t account;
};

int main() {
  spillway::Sorter sorter({.settings = {.memory_bytes = 16 << 20}});
  spillway::KeyBuilder key;
  for (std::int64_t i = 0; i < 2'000'000; ++i) {
    const Trade trade{i, static_cast<double>(i * 7919 % 10'007) / 100, std::uint64_t(i % 97)};
    key.clear().add_double(trade.price, {.descending = true}).add_int(trade.time);
    sorter.add(key.bytes(), {reinterpret_cast<const char*>(&trade), sizeof trade});
  }
  sorter.finish();
  for (int place = 1; const auto record = sorter.next(); ++place) {
    Trade trade;
    std::memcpy(&trade, record->value.data(), sizeof trade);
    if (place <= 2) std::cout << trade.price << " at " << trade.time << '\n';
  }
  std::cout << (sorter.stats().spills.empty() ? "in memory" : "spilled") << '\n';
}
