#include "libsort/engine/buffer/ring.h"

#include <cassert>
#include <utility>

namespace spillway {
namespace {

// The entry before the first, the slack, and padding to the next batch.
constexpr std::size_t kBatchOverheadBytes = sizeof(Entry) + kSlackBytes + alignof(Entry);

Room room_left(const Room& room, const Usage& used) {
  return {minus(room.records, used.records), minus(room.data_bytes, used.data_bytes()),
          minus(room.total_bytes, used.total_bytes())};
}

Room least(const Room& a, const Room& b) {
  return {std::min(a.records, b.records), std::min(a.data_bytes, b.data_bytes),
          std::min(a.total_bytes, b.total_bytes)};
}

Room share(std::size_t capacity_bytes, double percent, std::optional<double> record_percent) {
  const double bytes = static_cast<double>(capacity_bytes) * percent;
  if (!record_percent) return {.total_bytes = static_cast<std::uint64_t>(bytes)};
  const auto records = static_cast<std::uint64_t>(bytes * *record_percent / sizeof(Entry));
  return {.records = std::max<std::uint64_t>(records, 1),
          .data_bytes = static_cast<std::uint64_t>(bytes * (1 - *record_percent))};
}

}  // namespace

Ring::Ring(std::size_t capacity_bytes, double spill_percent, std::optional<double> record_percent,
           Allocator* allocator)
    : capacity_(capacity_bytes - capacity_bytes % alignof(Entry)),
      limit_(share(capacity_, 1, record_percent)),
      threshold_(share(capacity_, spill_percent, record_percent)),
      bytes_(allocator) {}

bool Ring::could_hold(const Usage& record) const {
  return limit_.holds(record) && record.total_bytes() + kBatchOverheadBytes <= capacity_;
}

std::optional<SpillTrigger> Ring::spill_due(const Usage& next) const {
  const Usage after = filling_ + next;
  if (is_spilling() || filling_.records == 0 || threshold_.holds(after)) return std::nullopt;
  if (after.records > threshold_.records) return SpillTrigger::metadata;
  return after.data_bytes() > threshold_.data_bytes ? SpillTrigger::data : SpillTrigger::threshold;
}

Room Ring::free_room() const {
  const std::uint64_t contiguous =
      std::min(capacity_ - used_bytes(), capacity_ - written_ % capacity_);
  return least(room_left(limit_, spilling_ + filling_),
               {.total_bytes = minus(contiguous, kBatchOverheadBytes)});
}

bool Ring::takes_whole(const Usage& batch) const {
  return free_room().holds(batch) && (is_spilling() || threshold_.holds(filling_ + batch));
}

Room Ring::room(const Usage& next) {
  const std::uint64_t needed = next.total_bytes() + kBatchOverheadBytes;
  const std::uint64_t to_end = capacity_ - written_ % capacity_;
  if (to_end < needed && used_bytes() + to_end + needed <= capacity_) written_ += to_end;
  const Room free = free_room();
  if (is_spilling()) return free;
  const Room below_threshold = room_left(threshold_, filling_);
  // One record may be more than the threshold all by itself.
  return least(free, below_threshold.holds(next) ? below_threshold : Room{.records = 1});
}

double Ring::share_of(const Usage& usage) const {
  const auto part = [](std::uint64_t used, std::uint64_t all) {
    return static_cast<double>(used) / static_cast<double>(all);
  };
  return std::max({part(usage.records, limit_.records), part(usage.data_bytes(), limit_.data_bytes),
                   part(usage.total_bytes(), limit_.total_bytes)});
}

void Ring::account(const Usage& usage) {
  written_ += round_up(sizeof(Entry) + usage.total_bytes() + kSlackBytes, alignof(Entry));
  resident_bytes_ = std::clamp<std::uint64_t>(written_, resident_bytes_, capacity_);
  assert(used_bytes() <= capacity_);
  filling_ = filling_ + usage;
}

Reservation Ring::reserve(const Usage& usage, const Packing* packing) {
  if (bytes_.data() == nullptr) {
    bytes_.resize(capacity_);
    bytes_.prefer_huge_pages();
  }
  char* const begin = bytes_.data() + written_ % capacity_;
  account(usage);
  if (packing != nullptr) {
    batches_.push_back({.size = usage.records, .records = begin, .packing = packing});
    return {.records = begin};
  }

  auto* const before_first = new (begin) Entry;
  Reservation reservation{.entries = before_first + 1};
  reservation.words = reinterpret_cast<Word*>(reservation.entries + usage.records);
  reservation.records = reinterpret_cast<char*>(reservation.words + usage.words);
  batches_.push_back({reservation.entries, usage.records, reservation.records, reservation.words});
  return reservation;
}

std::vector<Batch> Ring::seal() {
  assert(!is_spilling());
  sealed_ = written_;
  spilling_ = std::exchange(filling_, {});
  return std::exchange(batches_, {});
}

void Ring::release() {
  spilling_ = {};
  released_ = sealed_;
  if (filling_.records == 0) released_ = sealed_ = written_ = 0;
}

void Ring::discard_free_pages() {
  const std::size_t touched_bytes = resident_bytes_;
  if (used_bytes() == 0) bytes_.reset();
  if (used_bytes() == 0 || bytes_.can_discard()) resident_bytes_ = used_bytes();
  if (resident_bytes_ == 0 || touched_bytes <= std::min(used_bytes(), kMiB)) return;
  const std::size_t begin = written_ % capacity_;
  const std::size_t end = begin + capacity_ - used_bytes();
  bytes_.discard(begin, std::min(end, capacity_));
  if (end > capacity_) bytes_.discard(0, end - capacity_);
}

}  // namespace spillway
