#include <spillway/sorter.h>

#include "libsort/api/key_sample.h"
#include "libsort/api/pair_reader.h"
#include "libsort/formats/hadoop/key_columns.h"

namespace spillway {
namespace {

SorterOptions checked(SorterOptions options) {
  require(options.comparator || !options.key_prefix,
          "SorterOptions::key_prefix needs a comparator");
  require(!options.limit || options.readers == 0,
          "SorterOptions::limit cannot go with readers, which do not know the records before them");
  return options;
}

std::size_t checked_batch(std::size_t most_records) {
  require(most_records > 0, "a batch needs room for at least one record");
  return most_records;
}

}  // namespace

struct detail::SorterState {
  // The engine cannot tell which records drop_if will leave, and so then knows of no limit.
  explicit SorterState(const SorterOptions& options)
      : rules(options.partitions, columns_of_comparator(options.comparator, options.key_prefix),
              options.combiner),
        selection{RecordOrder(options.comparator), options.drop_if,
                  options.limit.value_or(UINT64_MAX)},
        core(rules.merge_rules(options.drop_if ? UINT64_MAX : selection.limit), options),
        samples(options.readers > 0 ? 1 + options.producers : 0) {}

  void add(unsigned adder, const Record& record) {
    rules.add(core.adder(adder), record);
    if (!samples.empty()) samples[adder].offer(record);
  }
  void add(unsigned adder, std::span<const Record> records) {
    Adder& target = core.adder(adder);
    for (const Record& record : records) rules.check(record);
    for (const Record& record : records) rules.add(target, record);
    if (samples.empty()) return;
    for (const Record& record : records) samples[adder].offer(record);
  }

  unsigned take_reader(const Range& range) {
    rules.check({.partition = range.partition.value_or(0)});
    require(range.partition || rules.partitions() == 1 || (!range.from && !range.to),
            "a range of keys needs its partition");
    return core.take_reader(rules.prefix_of(range.partition.value_or(0), range.from));
  }

  const PairRules rules;
  const Selection selection;
  SorterCore core;
  std::vector<KeySample> samples;  // By adder. None without readers.
  PairReader reader{core, rules, selection};
};

struct Sorter::Reader::State {
  State(std::shared_ptr<detail::SorterState> its_sorter, Range range)
      : sorter(std::move(its_sorter)),
        number(sorter->take_reader(range)),
        reader(sorter->core, sorter->rules, sorter->selection, number, std::move(range)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { sorter->core.give_back_reader(number); }

  const std::shared_ptr<detail::SorterState> sorter;
  const unsigned number;
  detail::PairReader reader;
};

Sorter::Reader::Reader(const std::shared_ptr<detail::SorterState>& sorter, const Range& range)
    : state_(std::make_unique<State>(sorter, range)) {}
Sorter::Reader::Reader(Reader&&) noexcept = default;
Sorter::Reader& Sorter::Reader::operator=(Reader&&) noexcept = default;
Sorter::Reader::~Reader() = default;

std::optional<Record> Sorter::Reader::next() { return state_->reader.next(); }
std::span<const Record> Sorter::Reader::next_batch(std::size_t most_records) {
  return state_->reader.next_batch(checked_batch(most_records));
}
void Sorter::Reader::rewind() { state_->reader.rewind(); }

Sorter::Producer::Producer(Producer&& other) noexcept
    : state_(std::move(other.state_)), number_(other.number_) {}

Sorter::Producer& Sorter::Producer::operator=(Producer&& other) noexcept {
  Producer taken(std::move(other));
  std::swap(state_, taken.state_);
  std::swap(number_, taken.number_);
  return *this;
}

Sorter::Producer::~Producer() {
  if (state_ != nullptr) state_->core.give_back_adder(number_);
}

void Sorter::Producer::add(std::string_view key, std::string_view value, std::uint32_t partition) {
  state_->add(number_, Record{key, value, partition});
}

void Sorter::Producer::add(std::span<const Record> records) { state_->add(number_, records); }

Sorter::Sorter(SorterOptions options)
    : state_(std::make_shared<detail::SorterState>(checked(std::move(options)))) {}
Sorter::Sorter(Sorter&&) noexcept = default;

Sorter& Sorter::operator=(Sorter&& other) noexcept {
  Sorter taken(std::move(other));
  state_.swap(taken.state_);
  return *this;
}

Sorter::~Sorter() {
  if (state_) state_->core.abandon();
}

void Sorter::add(std::string_view key, std::string_view value, std::uint32_t partition) {
  state_->add(0, Record{key, value, partition});
}

void Sorter::add(std::span<const Record> records) { state_->add(0, records); }
std::size_t Sorter::spill_now() { return state_->core.spill_now(); }
void Sorter::finish() { state_->core.finish(); }

std::optional<Record> Sorter::next() { return state_->reader.next(); }
std::span<const Record> Sorter::next_batch(std::size_t most_records) {
  return state_->reader.next_batch(checked_batch(most_records));
}
void Sorter::rewind() { state_->reader.rewind(); }

Sorter::Reader Sorter::reader(const Range& range) { return {state_, range}; }

std::vector<Range> Sorter::ranges(std::size_t count, std::uint32_t partition) const {
  require(!state_->samples.empty(), "ranges() needs SorterOptions::readers");
  require(state_->core.is_finished(), "ranges() was called before finish()");
  require(count > 0, "there must be at least one range");
  state_->rules.check({.partition = partition});
  return detail::KeySample::cut(state_->samples, state_->selection.order, count, partition);
}

Sorter::Producer Sorter::producer() { return {state_, state_->core.take_adder()}; }
std::size_t Sorter::reclaim_memory() { return state_->core.reclaim(); }
void Sorter::cancel() { state_->core.cancel(); }
Progress Sorter::progress() const { return state_->core.progress(); }
Stats Sorter::stats() const { return state_->core.stats(); }

}  // namespace spillway
