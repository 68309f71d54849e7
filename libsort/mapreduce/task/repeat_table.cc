#include "libsort/mapreduce/task/repeat_table.h"

namespace spillway::mapreduce {
namespace {

// Where few of so many records repeat, the table rests for fifteen times as many.
constexpr std::uint64_t kWindowRecords = 1 << 18;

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
    : combiner_(std::move(combiner)), output_(output), cache_(bytes, nullptr) {
  cache_.clear();
}

void RepeatTable::add(std::string_view key, std::string_view value) {
  if (left_to_bypass_ > 0 || key.size() + value.size() >= sizeof(Pair)) {
    left_to_bypass_ -= left_to_bypass_ > 0 ? 1 : 0;
    return output_.emit(key, value);
  }
  Pair& pair = pairs_[waiting_count_];
  pair[0] = static_cast<char>(key.size());
  copy_exactly(copy_exactly(&pair[1], key), value);
  waiting_[waiting_count_] = {pair.data(), 1 + key.size() + value.size()};
  if (++waiting_count_ == waiting_.size()) count_waiting();
}

void RepeatTable::count_waiting() {
  const std::size_t count = std::exchange(waiting_count_, 0);
  std::array<RepeatCache::Found, RepeatCache::kGroup> found;
  cache_.look_up({waiting_.data(), count}, 0, found.data());
  for (std::size_t i = 0; i < count; ++i) {
    RepeatCache::Head* const head = found[i].head;
    if (head == nullptr) {
      give(waiting_[i], 1);
      continue;
    }
    absorbed_ += head->note > 0 ? 1 : 0;
    if (++head->note < RepeatCache::kMostNote) continue;
    give(waiting_[i], head->note);
    head->note = 0;
  }
  if (cache_.is_full()) give_all();
  if ((looked_up_ += count) % kWindowRecords == 0) judge_window();
}

void RepeatTable::judge_window() {
  const std::uint64_t found = absorbed_ - std::exchange(absorbed_before_window_, absorbed_);
  if (found < kWindowRecords / 4) left_to_bypass_ = 15 * kWindowRecords;
}

void RepeatTable::give(std::string_view pair, std::uint32_t count) {
  if (count == 0) return;
  const std::string_view key = pair.substr(1, pair[0]);
  const std::string_view value = pair.substr(1 + key.size());
  if (count == 1) return output_.emit(key, value);
  RepeatedValue values(key, value, count);
  combiner_->reduce(key, values, output_);
}

void RepeatTable::give_all() {
  cache_.for_each(std::bind_front(&RepeatTable::give, this));
  cache_.clear();
}

void RepeatTable::flush() {
  count_waiting();
  give_all();
  combiner_->finish(output_);
}

}  // namespace spillway::mapreduce
