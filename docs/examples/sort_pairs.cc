// Sorts a million keys and values of different lengths in 16 MiB of memory.
#include <spillway/key.h>
#include <spillway/sorter.h>

#include <iostream>
#include <string>

int main() {
  spillway::Sorter sorter({.settings = {.memory_bytes = 16 << 20}});
  spillway::KeyBuilder key;
  for (std::int64_t i = 0; i < 1'000'000; ++i) {
    key.clear().add_string("shop " + std::to_string(i % 97)).add_int(i, {.descending = true});
    sorter.add(key.bytes(), "order " + std::to_string(i));
  }
  sorter.finish();
  for (int place = 1; const auto record = sorter.next(); ++place) {
    if (place <= 2) std::cout << record->value << '\n';
  }
  std::cout << (sorter.stats().spills.empty() ? "in memory" : "spilled") << '\n';
}
