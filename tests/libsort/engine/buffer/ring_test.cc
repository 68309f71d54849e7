#include "libsort/engine/buffer/ring.h"

#include <gtest/gtest.h>

#include "tests/libsort/records.h"

namespace spillway::test {
namespace {

TEST(Ring, ABatchAndItsSlackNeverCrossTheEndOrAnotherBatch) {
  constexpr std::size_t kCapacity = 4096;
  using Stretch = std::pair<std::size_t, std::size_t>;
  Random random(1);
  Ring ring(kCapacity, 1, std::nullopt);
  const char* base = nullptr;
  std::vector<Stretch> filling;
  std::vector<Stretch> spilling;
  std::size_t wraps = 0;
  for (int step = 0; step < 20'000; ++step) {
    Usage usage{.records = 1, .record_bytes = between(random, 0, 300)};
    const Room room = ring.room(usage);
    if (!room.holds(usage) || between(random, 0, 5) == 0) {
      if (ring.is_spilling()) ring.release();
      ring.seal();
      spilling = std::exchange(filling, {});
      continue;
    }
    // The faults are at the edge, so often take all that there is.
    if (room.total_bytes < 500) usage.record_bytes = room.total_bytes - sizeof(Entry);
    const Reservation reservation = ring.reserve(usage);
    const auto* const start = reinterpret_cast<const char*>(reservation.entries - 1);
    if (base == nullptr) base = start;
    const Stretch added(start - base,
                        reservation.records + usage.record_bytes + kSlackBytes - base);
    ASSERT_LE(added.second, kCapacity) << step;
    for (const std::vector<Stretch>* live : {&filling, &spilling}) {
      for (const auto& [begin, end] : *live) {
        ASSERT_TRUE(added.second <= begin || end <= added.first) << step;
      }
    }
    wraps += added.first == 0 && !spilling.empty() ? 1 : 0;
    filling.push_back(added);
  }
  EXPECT_GT(wraps, 100U);
}

}  // namespace
}  // namespace spillway::test
