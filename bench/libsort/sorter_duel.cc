// Spillway's side of the duel with STXXL.
#include <spillway/sorter.h>

#include "bench/libsort/fixed_records.h"

template <std::size_t kBytes>
struct Side {
  static duel::Digest sort(const duel::Arguments& arguments) {
    spillway::Sorter sorter({.settings = {.memory_bytes = arguments.memory_bytes,
                                          .threads = arguments.threads,
                                          .temp_directories = {arguments.directory}}});
    duel::generate<kBytes>(arguments.records, [&](const duel::Record<kBytes>& record) {
      const std::uint64_t key = __builtin_bswap64(record.key);
      sorter.add({reinterpret_cast<const char*>(&key), sizeof key},
                 {reinterpret_cast<const char*>(&record) + sizeof key, kBytes - sizeof key});
    });
    sorter.finish();
    duel::Digest digest;
    while (const auto record = sorter.next()) {
      std::uint64_t key = 0;
      std::memcpy(&key, record->key.data(), sizeof key);
      digest.add(__builtin_bswap64(key), record->value.data());
    }
    return digest;
  }
};

int main(int argc, char** argv) { return duel::run<Side>(argc, argv); }
