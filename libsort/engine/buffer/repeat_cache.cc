#include "libsort/engine/buffer/repeat_cache.h"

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

// A copy is compared in whole vectors, which must not reach into one that is being written.
std::size_t heads_for(std::size_t size) { return 1 + round_up(size, sizeof(Vector)) / kHeadBytes; }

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
  if (is_full()) bytes_ = std::max(8 * bytes_, kFirstTableBytes);
  if (bytes_ > most_bytes_ / 2) bytes_ = most_bytes_;
  buckets_ = bytes_ / 3 / sizeof(Bucket);
  std::fill_n(memory_.data(), buckets_ * sizeof(Bucket), '\0');
  copies_ = memory_.as<Head>() + buckets_ * kBucketSlots;
  copies_[0] = {0, kUnseenSize};  // What free slots lead to is the copy of no record.
  used_ = 1;
  is_full_ = false;
}

inline RepeatCache::Slots RepeatCache::slots_of(Bucket& bucket) {
  using Pairs = std::uint64_t __attribute__((vector_size(16)));
  return Slots(Pairs{std::atomic_ref(bucket[0]).load(std::memory_order_acquire),
                     std::atomic_ref(bucket[1]).load(std::memory_order_acquire)});
}

inline RepeatCache::Head* RepeatCache::likely_copy(std::uint64_t hash) const {
  const Slots bucket = slots_of(bucket_of(hash));
  const std::size_t slot = first_set((bucket & ~kOffsetMask) == tag_of(hash)) / kHeadBytes;
  return copies_ + (bucket[slot % kBucketSlots] & kOffsetMask);
}

// Returns the offset for a new copy, or 0 if the cache is full.
std::uint32_t RepeatCache::make_room(std::size_t heads) {
  std::uint64_t used = used_.load(std::memory_order_relaxed);
  do {
    const std::size_t end_bytes = (static_cast<std::uint32_t>(used) + heads) * kHeadBytes;
    if (used >> 32 >= buckets_ * 3 || buckets_ * sizeof(Bucket) + end_bytes > bytes_) {
      is_full_.store(true, std::memory_order_relaxed);
      return 0;
    }
  } while (!used_.compare_exchange_weak(used, used + (std::uint64_t{1} << 32 | heads),
                                        std::memory_order_relaxed));
  return static_cast<std::uint32_t>(used);
}

RepeatCache::Found RepeatCache::find_or_add(std::string_view record, std::uint64_t hash,
                                            std::uint32_t note) {
  if (record.size() >= kUnseenSize) return {};
  const Slots bucket = slots_of(bucket_of(hash));
  std::size_t slot = 0;
  for (; slot < kBucketSlots && bucket[slot] != 0; ++slot) {
    Head* const copy = copies_ + (bucket[slot] & kOffsetMask);
    if ((bucket[slot] & ~kOffsetMask) == tag_of(hash) && is_copy_of(copy, record))
      return {copy, true};
  }
  const std::uint32_t offset =
      is_full() || slot == kBucketSlots ? 0 : make_room(heads_for(record.size()));
  if (offset == 0) return {};
  Head* const copy = copies_ + offset;
  *copy = {note & kMostNote, static_cast<std::uint32_t>(record.size() & kUnseenSize)};
  for (std::size_t at = 0; at < record.size(); at += sizeof(Vector)) {
    store(reinterpret_cast<char*>(copy + 1) + at, load<Vector>(record.data() + at));
  }
  // If another thread takes the slot first, this copy is forgotten.
  std::uint64_t pair = slot % 2 == 0 ? 0 : bucket[slot - 1];
  std::atomic_ref(bucket_of(hash)[slot / 2])
      .compare_exchange_strong(pair, pair | std::uint64_t{tag_of(hash) | offset} << slot % 2 * 32,
                               std::memory_order_release, std::memory_order_relaxed);
  return {copy, false};
}

void RepeatCache::look_up(std::span<const std::string_view> records, std::uint32_t note,
                          Found* found) {
  std::array<std::uint64_t, kGroup> hashes;
  for (std::size_t i = 0; i < records.size(); ++i) {
    hashes[i] = hash_record(records[i]);
    prefetch(&bucket_of(hashes[i]));
  }
  for (std::size_t i = 0; i < records.size(); ++i) {
    found[i] = {likely_copy(hashes[i]), true};
    prefetch(found[i].head);
    prefetch(bytes_of(found[i].head), sizeof(Vector) - 1);
  }
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (!is_copy_of(found[i].head, records[i])) found[i] = find_or_add(records[i], hashes[i], note);
  }
}

void RepeatCache::for_each(
    const std::function<void(std::string_view, std::uint32_t)>& visit) const {
  for (std::size_t at = 1; at < static_cast<std::uint32_t>(used_);
       at += heads_for(copies_[at].size)) {
    visit({bytes_of(copies_ + at), copies_[at].size}, copies_[at].note);
  }
}

}  // namespace spillway
