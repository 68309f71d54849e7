// What both sides of the duel with STXXL share: their arguments, their records, and the check.
// It is C++14, as STXXL needs.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <random>
#include <string>

namespace duel {

struct Arguments {
  std::size_t record_bytes = 0;
  std::uint64_t records = 0;
  std::size_t memory_bytes = 0;
  unsigned threads = 0;
  std::string directory;
};

template <std::size_t kBytes>
struct Record {
  std::uint64_t key;
  std::array<char, kBytes - sizeof(std::uint64_t)> payload;
} __attribute__((packed));

// Gives `add` random records.
template <std::size_t kBytes, typename Add>
void generate(std::uint64_t records, Add add) {
  std::mt19937_64 random;
  Record<kBytes> record{};
  for (std::uint64_t number = 0; number < records; ++number) {
    record.key = random() >> 1;  // STXXL keeps the greatest key for itself.
    std::memcpy(&record.payload, &number, sizeof number);
    add(record);
  }
}

// Depends on the keys, their payloads and their order.
class Digest {
 public:
  void add(std::uint64_t key, const void* payload) {
    std::uint64_t number = 0;
    std::memcpy(&number, payload, sizeof number);
    sum_ = sum_ * 1'000'003 + (key ^ number);
  }
  void print() const { std::cout << "digest " << sum_ << '\n'; }

 private:
  std::uint64_t sum_ = 0;
};

template <template <std::size_t> class Side>
int run(int argc, char** argv) {
  if (argc != 6) {
    std::cerr << "usage: " << argv[0] << " 16|100 RECORDS MEMORY_BYTES THREADS DIRECTORY\n";
    return 2;
  }
  const Arguments arguments{std::stoul(argv[1]), std::stoul(argv[2]), std::stoul(argv[3]),
                            static_cast<unsigned>(std::stoul(argv[4])), argv[5]};
  (arguments.record_bytes == 16 ? Side<16>::sort(arguments) : Side<100>::sort(arguments)).print();
  return 0;
}

}  // namespace duel
