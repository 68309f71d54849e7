#include "libsort/engine/merge/combiner.h"

#include "libsort/keys/key_type.h"

namespace spillway {
namespace {

class UniqueCombiner final : public Combiner {
 public:
  bool fold(std::string& /*kept*/, std::string_view /*next*/) const override { return true; }
  [[nodiscard]] Repeats shortcut() const override { return Repeats::drop; }
};

class CheckingUniqueCombiner final : public Combiner {
 public:
  explicit CheckingUniqueCombiner(const Order& order) : order_(order) {}

  bool fold(std::string& kept, std::string_view next) const override {
    if (kept == next) return true;
    Scratch kept_words;
    Scratch next_words;
    return order_.compare(keyed(kept, kept_words), keyed(next, next_words)).sign == 0;
  }

 private:
  Keyed keyed(std::string_view record, Scratch& scratch) const {
    auto* const words =
        reinterpret_cast<Word*>(scratch.reserve(order_.max_encoded_words() * sizeof(Word)));
    return {record, {words, order_.encode(record, words)}};
  }

  const Order& order_;
};

class CountingCombiner final : public Combiner {
 public:
  bool fold(std::string& kept, std::string_view next) const override {
    const std::size_t size = next.size() - kCountBytes;
    if (kept.size() != next.size() || !kept.starts_with(next.substr(0, size))) return false;
    store(&kept[size], load<std::uint64_t>(&kept[size]) + load<std::uint64_t>(&next[size]));
    return true;
  }
  [[nodiscard]] Repeats shortcut() const override { return Repeats::count; }
};

class KeyCountingCombiner final : public Combiner {
 public:
  bool fold(std::string& kept, std::string_view next) const override {
    char* const count = &kept[kept.size() - kCountBytes];
    store(count, load<std::uint64_t>(count) + load<std::uint64_t>(next.end() - kCountBytes));
    return true;
  }
  [[nodiscard]] Repeats shortcut() const override { return Repeats::count_keys; }
};

}  // namespace

std::unique_ptr<Combiner> make_unique_combiner() { return std::make_unique<UniqueCombiner>(); }

std::unique_ptr<Combiner> make_checking_unique_combiner(const Order& order) {
  return std::make_unique<CheckingUniqueCombiner>(order);
}

std::unique_ptr<Combiner> make_counting_combiner() { return std::make_unique<CountingCombiner>(); }

std::unique_ptr<Combiner> make_key_counting_combiner() {
  return std::make_unique<KeyCountingCombiner>();
}

}  // namespace spillway
