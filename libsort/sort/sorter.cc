#include <spillway/sorter.h>

#include "libsort/format/pair_layout.h"
#include "libsort/sort/engine.h"

namespace spillway {
namespace {

class PairCombiner final : public Combiner {
 public:
  PairCombiner(const PairLayout& layout, decltype(SorterOptions::combiner) combine)
      : layout_(layout), combine_(std::move(combine)) {}

  // For the call, `kept` is cut down to its value, so that no other string is needed.
  bool fold(std::string& kept, std::string_view next) const override {
    const std::string_view key = layout_.key(next);
    const std::string_view value = PairLayout::value(next);
    const std::string_view front(next.begin(), value.begin());
    kept.resize(kept.size() - PairLayout::kSizeBytes);
    kept.erase(0, front.size());
    combine_(key, kept, value);
    if (key.size() + kept.size() > kMaxRecordBytes) {
      throw Error(ErrorCode::limit, "the combiner made a record over the limit of 2 GiB");
    }
    kept.insert(0, front).append(value.end(), next.end());
    return true;
  }

 private:
  PairLayout layout_;
  decltype(SorterOptions::combiner) combine_;
};

void require(bool condition, const char* message) {
  if (!condition) throw Error(ErrorCode::invalid_argument, message);
}

}  // namespace

struct Sorter::State {
  explicit State(SorterOptions options)
      : partitions(options.partitions),
        layout(partitions),
        order(PairLayout::byte_order()),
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
  const PairLayout& layout = state_->layout;
  char* const record = state_->engine.collector().add(layout.record_bytes(key, value));
  layout.write(record, key, value);
  layout.set_partition(record, partition);
}

void Sorter::finish() {
  if (!std::exchange(state_->finished, true)) state_->engine.finish(0);
}

std::optional<Sorter::Record> Sorter::next() {
  require(state_->finished, "next() was called before finish()");
  std::string_view record;
  if (!state_->engine.next(record)) return std::nullopt;
  const PairLayout& layout = state_->layout;
  return Record{layout.key(record), PairLayout::value(record), layout.partition(record)};
}

Stats Sorter::stats() const {
  Stats stats = state_->engine.stats();
  if (!uring_is_available()) stats.settings.io = IoBackend::sync;
  return stats;
}

}  // namespace spillway
