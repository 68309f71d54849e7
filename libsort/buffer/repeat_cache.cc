#include "libsort/buffer/repeat_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>

namespace spillway {
namespace {

constexpr std::size_t kFirstTableBytes = 512 * kKiB;
constexpr std::size_t kBucketSlots = 4;
constexpr std::size_t kHeadBytes = sizeof(RepeatCache::Head);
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

const char* bytes_of(const RepeatCache::Head* head) {
  return reinterpret_cast<const char*>(head + 1);
}

std::size_t heads_for(std::size_t size) { return 1 + round_up(size, kHeadBytes) / kHeadBytes; }

inline bool is_copy_of(const RepeatCache::Head* head, std::string_view record) {
  return head->size == record.size() && record.size() < kUnseenSize &&
         mismatch(bytes_of(head), record.data(), 0, record.size()) == record.size();
}

}  // namespace

RepeatCache::RepeatCache(std::size_t most_bytes, Allocator* allocator)
    : most_bytes_(std::min(most_bytes, kMostBytes)), memory_(most_bytes_, allocator) {
  memory_.prefer_huge_pages();
}

void RepeatCache::clear() {
  bytes_ = std::min(std::max(is_full_ ? 8 * bytes_ : bytes_, kFirstTableBytes), most_bytes_);
  buckets_ = bytes_ / 3 / sizeof(Bucket);
  std::fill_n(memory_.data(), buckets_ * sizeof(Bucket), '\0');
  copies_ = memory_.as<Head>() + buckets_ * kBucketSlots;
  copies_[0] = {0, kUnseenSize};  // What free slots lead to is the copy of no record.
  used_heads_ = 1;
  added_ = 0;
  is_full_ = false;
}

inline RepeatCache::Head* RepeatCache::likely_copy(std::uint64_t hash) const {
  const Bucket& bucket = bucket_of(hash);
  const std::size_t slot = first_set((bucket & ~kOffsetMask) == tag_of(hash)) / kHeadBytes;
  return copies_ + (bucket[slot % kBucketSlots] & kOffsetMask);
}

RepeatCache::Found RepeatCache::find_or_add(std::string_view record, std::uint64_t hash) {
  if (record.size() >= kUnseenSize) return {};
  Bucket& bucket = bucket_of(hash);
  std::size_t slot = 0;
  for (; slot < kBucketSlots && bucket[slot] != 0; ++slot) {
    Head* const copy = copies_ + (bucket[slot] & kOffsetMask);
    if ((bucket[slot] & ~kOffsetMask) == tag_of(hash) && is_copy_of(copy, record))
      return {copy, true};
  }
  const std::size_t heads = used_heads_ + heads_for(record.size());
  is_full_ |= added_ >= buckets_ * 3 || buckets_ * sizeof(Bucket) + heads * kHeadBytes > bytes_;
  if (is_full_ || slot == kBucketSlots) return {};
  Head* const copy = copies_ + used_heads_;
  *copy = {0, static_cast<std::uint32_t>(record.size() & kUnseenSize)};
  copy_with_slack(reinterpret_cast<char*>(copy + 1), record.data(), record.size());
  bucket[slot] = tag_of(hash) | static_cast<std::uint32_t>(used_heads_);
  used_heads_ = heads;
  ++added_;
  return {copy, false};
}

void RepeatCache::look_up(std::span<const std::string_view> records, Found* found) {
  if (bytes_ == 0) clear();
  std::array<std::uint64_t, kGroup> hashes;
  for (std::size_t i = 0; i < records.size(); ++i) {
    hashes[i] = hash_record(records[i]);
    __builtin_prefetch(&bucket_of(hashes[i]));
  }
  for (std::size_t i = 0; i < records.size(); ++i) {
    found[i] = {likely_copy(hashes[i]), true};
    __builtin_prefetch(found[i].head);
    __builtin_prefetch(bytes_of(found[i].head) + sizeof(Vector) - 1);
  }
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (!is_copy_of(found[i].head, records[i])) found[i] = find_or_add(records[i], hashes[i]);
  }
}

void RepeatCache::for_each(
    const std::function<void(std::string_view, std::uint32_t)>& visit) const {
  for (std::size_t at = 1; at < used_heads_; at += heads_for(copies_[at].size)) {
    visit({bytes_of(copies_ + at), copies_[at].size}, copies_[at].note);
  }
}

}  // namespace spillway
