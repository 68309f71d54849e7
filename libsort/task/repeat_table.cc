#include "libsort/task/repeat_table.h"

namespace spillway::mapreduce {
namespace {

// Where few of so many records repeat, the table rests for fifteen times as many.
constexpr std::uint64_t kWindowRecords = 1 << 18;
constexpr std::uint64_t kOddMultiplier = 0x9e37'79b9'7f4a'7c15;

class RepeatedValue final : public Values {
 public:
  RepeatedValue(std::string_view key, std::string_view value, std::uint32_t count)
      : key_(key), value_(value), left_(count) {}

  bool next(std::string_view& value) override {
    if (left_ == 0) return false;
    --left_;
    value = value_;
    return true;
  }
  [[nodiscard]] std::string_view key() const override { return key_; }

 private:
  std::string_view key_;
  std::string_view value_;
  std::uint32_t left_;
};

}  // namespace

RepeatTable::RepeatTable(std::size_t bytes, std::unique_ptr<Reducer> combiner, Output& output)
    : combiner_(std::move(combiner)),
      output_(output),
      set_bits_(std::countr_zero(std::bit_floor(bytes / sizeof(Set)))),
      memory_(sizeof(Set) << set_bits_) {
  memory_.prefer_huge_pages();
}

void RepeatTable::add(std::string_view key, std::string_view value) {
  if (left_to_bypass_ > 0 || key.size() + value.size() > kMostRecordBytes) {
    left_to_bypass_ -= left_to_bypass_ > 0 ? 1 : 0;
    return output_.emit(key, value);
  }
  Slot& record = waiting_[waiting_count_];
  record = {.key_bytes = static_cast<std::uint8_t>(key.size()),
            .value_bytes = static_cast<std::uint8_t>(value.size()),
            .count = 1};
  copy_exactly(copy_exactly(record.bytes.data(), key), value);
  if (++waiting_count_ == waiting_.size()) count_waiting();
}

// Most look-ups miss the cache, so a few dozen are started before any is finished.
void RepeatTable::count_waiting() {
  const std::size_t count = std::exchange(waiting_count_, 0);
  std::array<Set*, kMostWaiting> sets;
  for (std::size_t i = 0; i < count; ++i) {
    std::uint64_t hash = 0;
    for (const std::size_t at : {0, 8, 16}) {
      hash = (std::rotl(hash, 29) ^ load<std::uint64_t>(&waiting_[i].bytes[at])) * kOddMultiplier;
    }
    sets[i] = memory_.as<Set>() + (hash >> (64 - set_bits_));
    __builtin_prefetch(sets[i]);
  }
  for (std::size_t i = 0; i < count; ++i) count_in(*sets[i], waiting_[i]);
  if ((looked_up_ += count) % kWindowRecords == 0) judge_window();
}

inline void RepeatTable::count_in(Set& set, const Slot& record) {
  const auto holds_it = [&](const Slot& slot) {
    return std::memcmp(&slot, &record, offsetof(Slot, count)) == 0;
  };
  if (Slot& slot = set[holds_it(set[1]) ? 1 : 0]; holds_it(slot)) {
    absorbed_ += slot.count > 0 ? 1 : 0;
    if (++slot.count == UINT32_MAX) evict(slot);
    return;
  }
  Slot& rarer = set[set[1].count < set[0].count ? 1 : 0];
  evict(rarer);
  rarer = record;
}

void RepeatTable::judge_window() {
  const std::uint64_t found = absorbed_ - std::exchange(absorbed_before_window_, absorbed_);
  if (found < kWindowRecords / 4) left_to_bypass_ = 15 * kWindowRecords;
}

void RepeatTable::evict(Slot& slot) {
  const std::string_view key(slot.bytes.data(), slot.key_bytes);
  const std::string_view value(key.end(), slot.value_bytes);
  if (slot.count == 0) return;
  const std::uint32_t count = std::exchange(slot.count, 0);
  if (count == 1) return output_.emit(key, value);
  RepeatedValue values(key, value, count);
  combiner_->reduce(key, values, output_);
}

void RepeatTable::flush() {
  count_waiting();
  for (Slot& slot : std::span(memory_.as<Slot>(), memory_.size() / sizeof(Slot))) evict(slot);
  combiner_->finish(output_);
}

}  // namespace spillway::mapreduce
