#include "libsort/engine/spill/store_policy.h"

#include <gtest/gtest.h>

namespace spillway::test {
namespace {

using Compression = SpillChoice::Compression;

constexpr std::uint64_t kGigabyte = 1'000'000'000;

// A gigabyte was written, and came to `stored_share` of that.
SpillObservation after_waiting(double seconds, double stored_share) {
  return {.free_memory_bytes = 100 * kGigabyte,
          .sample = {kGigabyte, static_cast<std::uint64_t>(stored_share * kGigabyte), seconds}};
}

TEST(StorePolicy, SpillsBypassTheCacheOnceTheyAreKnownToOutgrowIt) {
  SpillObservation seen{.free_memory_bytes = 10 * kGigabyte, .temp_bytes = 4 * kGigabyte};
  EXPECT_FALSE(choose_spilling(seen, {}).is_direct);
  seen.bytes_to_come = 2 * kGigabyte;
  EXPECT_TRUE(choose_spilling(seen, {}).is_direct);
  seen = {.free_memory_bytes = 10 * kGigabyte, .temp_bytes = 6 * kGigabyte};
  const SpillChoice direct = choose_spilling(seen, {});
  EXPECT_TRUE(direct.is_direct);
  seen.temp_bytes = 0;
  EXPECT_TRUE(choose_spilling(seen, direct).is_direct);
}

TEST(StorePolicy, SpillsThatWouldFillTheDiskAreCompressedFromTheStart) {
  SpillObservation seen{.free_space_bytes = 10 * kGigabyte, .bytes_to_come = 8 * kGigabyte};
  EXPECT_EQ(choose_spilling(seen, {}).compression, Compression::none);
  seen.bytes_to_come = 11 * kGigabyte;
  EXPECT_EQ(choose_spilling(seen, {}).compression, Compression::strong);
}

TEST(StorePolicy, TheSlowerTheDiskTheStrongerTheCodec) {
  EXPECT_EQ(choose_spilling(after_waiting(1, 1), {}).compression, Compression::none);
  const SpillChoice fast = choose_spilling(after_waiting(4, 1), {});
  EXPECT_EQ(fast.compression, Compression::fast);
  EXPECT_EQ(choose_spilling(after_waiting(1, 0.5), fast).compression, Compression::fast);
  EXPECT_EQ(choose_spilling(after_waiting(4, 0.5), fast).compression, Compression::strong);
  EXPECT_EQ(choose_spilling(after_waiting(10, 1), {}).compression, Compression::strong);
}

TEST(StorePolicy, ADiskThatOnlyStumbledGetsPlainBlocksAgain) {
  SpillChoice choice = choose_spilling(after_waiting(10, 1), {});
  for (const Compression next : {Compression::fast, Compression::none}) {
    choice = choose_spilling(after_waiting(0, 0.5), choice);
    EXPECT_EQ(choice.compression, next);
  }
}

TEST(StorePolicy, CompressionThatSavesNothingIsGivenUpForGood) {
  const SpillChoice given_up =
      choose_spilling(after_waiting(10, 0.99), {.compression = Compression::strong});
  EXPECT_EQ(given_up.compression, Compression::none);
  EXPECT_EQ(choose_spilling(after_waiting(10, 1), given_up).compression, Compression::none);
}

}  // namespace
}  // namespace spillway::test
