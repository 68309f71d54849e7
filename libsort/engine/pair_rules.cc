#include "libsort/engine/pair_rules.h"

#include "libsort/engine/merge/folding_combiner.h"
#include "libsort/keys/key_type.h"

namespace spillway {
namespace {

class PairCombiner final : public FoldingCombiner {
 public:
  PairCombiner(const PairLayout& layout, CombineFunction combine)
      : layout_(layout), combine_(std::move(combine)) {}

  // For the call, `kept` is cut down to its value, so that no other string is needed. A comparator
  // may call keys equal that are not identical, and then the first stays.
  bool fold(std::string& kept, std::string_view next) const override {
    std::string_view front(next.begin(), PairLayout::value(next).begin());
    const std::string_view kept_front(kept.data(), PairLayout::value(kept).begin());
    Scratch scratch;
    if (kept_front != front) {
      char* const copy = scratch.reserve(kept_front.size());
      front = {copy, copy_exactly(copy, kept_front)};
    }
    const std::string_view key = front.substr(front.size() - layout_.key(kept).size());
    kept.resize(kept.size() - PairLayout::kSizeBytes);
    kept.erase(0, front.size());
    combine_(key, kept, PairLayout::value(next));
    if (layout_.record_bytes(key, kept) > kMaxRecordBytes) {
      throw Error(ErrorCode::user_code, "the combiner made a record over the limit of 2 GiB");
    }
    kept.insert(0, front).append(PairLayout::kSizeBytes, '\0');
    store(&kept[kept.size() - PairLayout::kSizeBytes], static_cast<std::uint32_t>(front.size()));
    return true;
  }

 private:
  PairLayout layout_;
  CombineFunction combine_;
};

}  // namespace

PairRules::PairRules(std::uint64_t partitions, Columns key_columns, CombineFunction combine)
    : partitions_(partitions),
      layout_(static_cast<std::uint32_t>(std::min<std::uint64_t>(partitions, UINT32_MAX))),
      order_(layout_.order_by(std::move(key_columns))),
      combiner_(combine ? std::make_unique<PairCombiner>(layout_, std::move(combine)) : nullptr) {
  require(partitions > 0, "there must be at least one partition");
}

KeyPrefix PairRules::prefix_of(std::uint32_t partition,
                               const std::optional<std::string>& key) const {
  if (!key && partition == 0) return {};
  // A comparator may not be able to take an empty key, nor put it first.
  if (!key && order_.has_columns()) return {{make_word(partition, kWordBytes)}};
  const Record record{key ? *key : std::string_view(), {}, partition};
  const std::size_t size = check(record);
  Scratch scratch;
  char* const stored = scratch.reserve(size);
  write(stored, record);
  KeyPrefix prefix;
  prefix.assign(order_, KeyEncoder(order_)({stored, size}));
  return prefix;
}

}  // namespace spillway
