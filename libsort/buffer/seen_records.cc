#include "libsort/buffer/seen_records.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>

namespace spillway {
namespace {

constexpr std::size_t kFirstTableBytes = 512 * kKiB;
constexpr std::size_t kBucketSlots = 4;
constexpr std::size_t kHeadBytes = sizeof(std::uint32_t);
constexpr std::uint32_t kOffsetMask = 0xff'ffff;
constexpr std::size_t kUnseenSize = (std::size_t{1} << (32 - kNumberBits)) - 1;  // Or longer.

// XXH3 branches on short sizes, which cannot be foreseen.
inline std::uint64_t hash_record(std::string_view record) {
  if (record.size() > sizeof(Vector)) return XXH3_64bits(record.data(), record.size());
  constexpr Vector kPlaces = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(
      load<Vector>(record.data()) & Vector(kPlaces < static_cast<char>(record.size())));
  const __uint128_t product =
      __uint128_t{halves[0] ^ 0x9e37'79b9'7f4a'7c15} * (halves[1] ^ 0xc2b2'ae3d'27d4'eb4f);
  return static_cast<std::uint64_t>(product ^ product >> 64) * 0xd6e8'feb8'6659'fd93;
}

std::uint32_t tag_of(std::uint64_t hash) { return static_cast<std::uint32_t>(hash) & ~kOffsetMask; }

inline bool is_copy_of(const char* copy, std::string_view record) {
  return load<std::uint32_t>(copy) >> kNumberBits == record.size() && record.size() < kUnseenSize &&
         mismatch(copy + kHeadBytes, record.data(), 0, record.size()) == record.size();
}

}  // namespace

SeenRecords::SeenRecords(std::size_t most_bytes, Allocator* allocator)
    : most_bytes_(most_bytes), memory_(most_bytes, allocator) {
  memory_.prefer_huge_pages();
}

void SeenRecords::start_over(std::size_t bytes) {
  bytes_ = std::min(bytes, most_bytes_);
  buckets_ = bytes_ / 3 / sizeof(Bucket);
  copies_ = memory_.data() + buckets_ * sizeof(Bucket);
  std::fill(memory_.data(), copies_, '\0');
  store(copies_, UINT32_MAX);  // What free slots lead to is the copy of no record.
  copied_bytes_ = kHeadBytes;
  added_ = 0;
  is_full_ = false;
}

inline const char* SeenRecords::likely_copy(std::uint64_t hash) const {
  const Bucket& bucket = bucket_of(hash);
  const std::size_t slot = first_set((bucket & ~kOffsetMask) == tag_of(hash)) / kHeadBytes;
  return copies_ + (bucket[slot % kBucketSlots] & kOffsetMask) * kHeadBytes;
}

const char* SeenRecords::find_or_add(std::string_view record, std::uint64_t hash,
                                     std::size_t number) {
  if (record.size() >= kUnseenSize) return nullptr;
  Bucket& bucket = bucket_of(hash);
  std::size_t slot = 0;
  for (; slot < kBucketSlots && bucket[slot] != 0; ++slot) {
    const char* const copy = copies_ + (bucket[slot] & kOffsetMask) * kHeadBytes;
    if ((bucket[slot] & ~kOffsetMask) == tag_of(hash) && is_copy_of(copy, record)) return copy;
  }
  const std::size_t size = kHeadBytes + round_up(record.size(), kHeadBytes);
  is_full_ |= added_ >= buckets_ * 3 || (copies_ - memory_.data()) + copied_bytes_ + size > bytes_;
  if (is_full_ || slot == kBucketSlots) return nullptr;
  char* const copy = copies_ + copied_bytes_;
  store(copy, static_cast<std::uint32_t>(record.size() << kNumberBits | number));
  copy_with_slack(copy + kHeadBytes, record.data(), record.size());
  bucket[slot] = tag_of(hash) | static_cast<std::uint32_t>(copied_bytes_ / kHeadBytes);
  copied_bytes_ += size;
  ++added_;
  return nullptr;
}

// Buckets and copies both miss the cache, so a group of records takes each step together.
std::size_t SeenRecords::sift(const Arrivals& arrivals, std::size_t records, std::uint32_t* fresh,
                              std::uint32_t* counts) {
  constexpr std::size_t kGroup = 64;
  if (bytes_ == 0 || counts != nullptr) start_over(std::max(bytes_, kFirstTableBytes));
  std::size_t fresh_count = 0;
  for (std::size_t first = 0; first < records; first += kGroup) {
    if (is_full_) start_over(8 * bytes_);
    const std::size_t size = std::min(kGroup, records - first);
    std::array<std::uint64_t, kGroup> hashes;
    for (std::size_t i = 0; i < size; ++i) {
      hashes[i] = hash_record(arrivals.record(first + i));
      __builtin_prefetch(&bucket_of(hashes[i]));
    }
    std::array<const char*, kGroup> copies;
    for (std::size_t i = 0; i < size; ++i) {
      copies[i] = likely_copy(hashes[i]);
      __builtin_prefetch(copies[i]);
      __builtin_prefetch(copies[i] + kHeadBytes + sizeof(Vector) - 1);
    }
    for (std::size_t i = 0; i < size; ++i) {
      const std::string_view record = arrivals.record(first + i);
      const char* const copy =
          is_copy_of(copies[i], record) ? copies[i] : find_or_add(record, hashes[i], first + i);
      if (copy == nullptr) {
        fresh[fresh_count++] = static_cast<std::uint32_t>(first + i);
      } else if (counts != nullptr) {
        ++counts[load<std::uint32_t>(copy) & kNumberMask];
      }
    }
  }
  return fresh_count;
}

}  // namespace spillway
