// A pair is stored as one record: the key, the value, the partition and the key's size. The key
// comes first so that it can be compared in place, and so that runs can omit what keys share.

#include <spillway/sorter.h>

#include "libsort/sort/engine.h"

namespace spillway {
namespace {

class PairLayout {
 public:
  explicit PairLayout(std::uint32_t partitions)
      : partition_bytes_((std::bit_width(partitions - 1) + 7) / 8) {}

  using Trailer = std::array<char, 2 * sizeof(std::uint32_t)>;

  std::string_view trailer(std::size_t key_bytes, std::uint32_t partition, Trailer& bytes) const {
    store(bytes.data(), partition);
    store(bytes.data() + partition_bytes_, static_cast<std::uint32_t>(key_bytes));
    return {bytes.data(), trailer_bytes()};
  }

  [[nodiscard]] Sorter::Record parse(std::string_view record) const {
    const std::size_t key_bytes = load<std::uint32_t>(record.end() - sizeof(std::uint32_t));
    record.remove_suffix(trailer_bytes());
    const std::uint64_t mask = (std::uint64_t{1} << 8 * partition_bytes_) - 1;
    return {record.substr(0, key_bytes), record.substr(key_bytes),
            static_cast<std::uint32_t>(load<std::uint32_t>(record.end()) & mask)};
  }

  [[nodiscard]] std::size_t trailer_bytes() const {
    return partition_bytes_ + sizeof(std::uint32_t);
  }

 private:
  std::size_t partition_bytes_;
};

class PartitionColumn final : public Column {
 public:
  explicit PartitionColumn(const PairLayout& layout) : layout_(layout) {}

  Word* encode(std::string_view record, Word* out) const override {
    *out = make_word(layout_.parse(record).partition, kWordBytes);
    return out + 1;
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return three_way(layout_.parse(a).partition, layout_.parse(b).partition);
  }

 private:
  PairLayout layout_;
};

class PairCombiner final : public Combiner {
 public:
  PairCombiner(const PairLayout& layout, decltype(SorterOptions::combiner) combine)
      : layout_(layout), combine_(std::move(combine)) {}

  // For the call, `kept` is cut down to its value, so that no other string is needed.
  bool fold(std::string& kept, std::string_view next) const override {
    const Sorter::Record record = layout_.parse(next);
    kept.resize(kept.size() - layout_.trailer_bytes());
    kept.erase(0, record.key.size());
    combine_(record.key, kept, record.value);
    if (record.key.size() + kept.size() > kMaxRecordBytes) {
      throw Error(ErrorCode::limit, "the combiner made a record over the limit of 2 GiB");
    }
    kept.insert(0, record.key).append(record.value.end(), next.end());
    return true;
  }

 private:
  PairLayout layout_;
  decltype(SorterOptions::combiner) combine_;
};

Order pair_order(const PairLayout& layout, std::uint32_t partitions) {
  std::vector<std::unique_ptr<Column>> columns;
  if (partitions > 1) columns.push_back(std::make_unique<PartitionColumn>(layout));
  return {std::move(columns), {Tail::Extent::counted}};
}

void require(bool condition, const char* message) {
  if (!condition) throw Error(ErrorCode::invalid_argument, message);
}

}  // namespace

struct Sorter::State {
  explicit State(SorterOptions options)
      : partitions(options.partitions),
        layout(partitions),
        order(pair_order(layout, partitions)),
        combiner(options.combiner
                     ? std::make_unique<PairCombiner>(layout, std::move(options.combiner))
                     : nullptr),
        context(make_plan(options.settings, {}), {}),
        engine(context, {schema, combiner.get()}) {
    context.meter.begin_phase("collect", 0);
  }

  const std::uint32_t partitions;
  const PairLayout layout;
  const Order order;
  const Schema schema{order};
  const std::unique_ptr<Combiner> combiner;
  Context context;
  Engine engine;
  bool finished = false;
};

Sorter::Sorter(SorterOptions options) {
  require(options.partitions > 0, "a sorter needs at least one partition");
  state_ = std::make_unique<State>(std::move(options));
}

Sorter::Sorter(Sorter&&) noexcept = default;
Sorter& Sorter::operator=(Sorter&&) noexcept = default;
Sorter::~Sorter() = default;

void Sorter::add(std::string_view key, std::string_view value, std::uint32_t partition) {
  require(!state_->finished, "add() was called after finish()");
  require(partition < state_->partitions, "the partition is not below SorterOptions::partitions");
  PairLayout::Trailer trailer;
  state_->engine.collector().add(
      {key, value, state_->layout.trailer(key.size(), partition, trailer)});
}

void Sorter::finish() {
  if (!std::exchange(state_->finished, true)) state_->engine.finish(0);
}

std::optional<Sorter::Record> Sorter::next() {
  require(state_->finished, "next() was called before finish()");
  std::string_view record;
  if (!state_->engine.next(record)) return std::nullopt;
  return state_->layout.parse(record);
}

Stats Sorter::stats() const {
  Stats stats = state_->engine.stats();
  if (!uring_is_available()) stats.settings.io = IoBackend::sync;
  return stats;
}

}  // namespace spillway
