#include <spillway/sorter.h>

#include "libsort/api/ledger.h"
#include "libsort/sort/engine.h"
#include "libsort/sort/pair_rules.h"

namespace spillway {
namespace detail {
namespace {

// A sorter's entry in its shared budget, if it has one, for as long as this lives.
class Membership {
 public:
  Membership(std::shared_ptr<MemoryBudget> budget, std::function<std::size_t()> spill)
      : budget_(std::move(budget)), account_(std::make_shared<Account>(std::move(spill))) {}
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership() {
    if (budget_) ledger()->remove(*account_);
  }

  [[nodiscard]] Ledger* ledger() const { return budget_ ? &Ledger::of(*budget_) : nullptr; }
  [[nodiscard]] Account& account() const { return *account_; }

  Plan plan(SorterOptions options) const {
    // The kernel would serve a ring with threads of its own.
    if (options.settings.threads == 1U) options.settings.io = IoBackend::sync;
    require(options.producers <= Team::kMostMembers, "a sorter may have at most 256 producers");
    const Demands demands{.limit = options.limit.value_or(UINT64_MAX),
                          .adders = 1 + options.producers};
    if (!budget_) return make_plan(options.settings, demands);
    Plan plan;
    ledger()->add(account_, [&](const Ledger::Offer& offer) {
      plan =
          make_shared_plan(options.settings, demands, offer.pinnable_bytes, offer.unpinned_bytes);
      return plan.working_bytes;
    });
    return plan;
  }

 private:
  const std::shared_ptr<MemoryBudget> budget_;
  const std::shared_ptr<Account> account_;
};

}  // namespace

// Adder 0 is the sorter's own. Those of the producers are guests of the team, and so is whoever
// reclaims memory.
class SorterState {
 public:
  explicit SorterState(SorterOptions options)
      : rules_(options.partitions, columns_of_comparator(std::move(options.comparator)),
               std::move(options.combiner)),
        membership_(options.budget, [this] { return spill(); }),
        context_(membership_.plan(options), {.host = options.host}),
        engine_(context_, rules_.merge_rules(options.limit.value_or(UINT64_MAX))) {
    for (unsigned number = 0; number <= options.producers; ++number) {
      const unsigned member = number == 0 ? 0 : context_.plan.threads + number - 1;
      adders_.emplace_back(engine_.collector(), member, [this] { settle_budget(); });
      if (number > 0) free_adders_.push_back(number);
    }
    context_.meter.begin_phase("collect", 0);
  }
  SorterState(const SorterState&) = delete;
  SorterState& operator=(const SorterState&) = delete;

  void abandon() noexcept {
    cancel();  // Cuts short a reclaim.
    membership_.account().close();
    context_.team.stop();
  }

  void add(unsigned adder, const Record& record) {
    check_collecting();
    rules_.add(adders_[adder], record);
  }
  void add(unsigned adder, std::span<const Record> records) {
    check_collecting();
    for (const Record& record : records) rules_.check(record);
    Adder& target = adders_[adder];
    for (const Record& record : records) rules_.add(target, record);
  }

  unsigned take_adder() {
    const std::lock_guard lock(mutex_);
    require(!is_finished_, "a producer was asked for after finish()");
    require(!free_adders_.empty(), "more producers were asked for than SorterOptions::producers");
    const unsigned number = free_adders_.back();
    free_adders_.pop_back();
    return number;
  }
  void give_back(unsigned adder) {
    const std::lock_guard lock(mutex_);
    free_adders_.push_back(adder);
  }

  std::size_t spill_now() {
    adders_[0].flush();
    return reclaim();
  }
  std::size_t reclaim() {
    context_.team.throw_if_failed();
    return membership_.account().reclaim();
  }

  void finish() {
    context_.team.throw_if_failed();
    {
      const std::lock_guard lock(mutex_);
      require(free_adders_.size() + 1 == adders_.size(),
              "finish() was called while a producer exists");
      if (std::exchange(is_finished_, true)) return;
    }
    context_.team.guard([&] {
      for (Adder& adder : adders_) adder.flush();
      Account& account = membership_.account();
      account.close();
      Ledger* const ledger = membership_.ledger();
      if (ledger != nullptr) {
        engine_.set_merge_budget(ledger->pin_for_merging(account, context_.plan.budget_bytes));
        ledger->settle();
      }
      engine_.finish(0);
      const std::size_t held_bytes = engine_.begin_reading();
      if (ledger != nullptr) ledger->unpin_all_but(account, held_bytes);
    });
  }

  std::optional<Record> next() {
    context_.team.throw_if_failed();
    require(is_finished_, "next() was called before finish()");
    std::string_view record;
    if (context_.team.guard([&] { return engine_.next(record); })) return rules_.read(record);
    context_.release();
    if (Ledger* const ledger = membership_.ledger())
      ledger->unpin_all_but(membership_.account(), 0);
    return std::nullopt;
  }

  void cancel() { context_.team.fail(cancellation_); }
  [[nodiscard]] Progress progress() const { return context_.meter.progress(); }
  [[nodiscard]] Stats stats() const { return engine_.stats(); }

 private:
  void check_collecting() const {
    context_.team.throw_if_failed();
    require(!is_finished_, "add() was called after finish()");
  }

  std::size_t spill() { return engine_.collector().spill_now(context_.plan.collector.members - 1); }

  void settle_budget() {
    Ledger* const ledger = membership_.ledger();
    if (ledger == nullptr) return;
    membership_.account().set_ring_bytes(engine_.collector().resident_bytes());
    ledger->settle();
  }

  // Made beforehand, so that a destructor need not allocate it.
  const std::exception_ptr cancellation_ =
      std::make_exception_ptr(Error(ErrorCode::cancelled, "the sort was cancelled"));
  const PairRules rules_;
  const Membership membership_;
  Context context_;
  Engine engine_;
  std::deque<Adder> adders_;

  std::mutex mutex_;  // Guards changes to the rest.
  std::vector<unsigned> free_adders_;
  bool is_finished_ = false;
};

}  // namespace detail

Sorter::Producer::Producer(Producer&& other) noexcept
    : state_(std::move(other.state_)), number_(other.number_) {}

Sorter::Producer& Sorter::Producer::operator=(Producer&& other) noexcept {
  Producer taken(std::move(other));
  std::swap(state_, taken.state_);
  std::swap(number_, taken.number_);
  return *this;
}

Sorter::Producer::~Producer() {
  if (state_ != nullptr) state_->give_back(number_);
}

void Sorter::Producer::add(std::string_view key, std::string_view value, std::uint32_t partition) {
  state_->add(number_, Record{key, value, partition});
}

void Sorter::Producer::add(std::span<const Record> records) { state_->add(number_, records); }

Sorter::Sorter(SorterOptions options)
    : state_(std::make_shared<detail::SorterState>(std::move(options))) {}
Sorter::Sorter(Sorter&&) noexcept = default;

Sorter& Sorter::operator=(Sorter&& other) noexcept {
  Sorter taken(std::move(other));
  state_.swap(taken.state_);
  return *this;
}

Sorter::~Sorter() {
  if (state_) state_->abandon();
}

void Sorter::add(std::string_view key, std::string_view value, std::uint32_t partition) {
  state_->add(0, Record{key, value, partition});
}

void Sorter::add(std::span<const Record> records) { state_->add(0, records); }
std::size_t Sorter::spill_now() { return state_->spill_now(); }
void Sorter::finish() { state_->finish(); }
std::optional<Record> Sorter::next() { return state_->next(); }
Sorter::Producer Sorter::producer() { return {state_, state_->take_adder()}; }
std::size_t Sorter::reclaim_memory() { return state_->reclaim(); }
void Sorter::cancel() { state_->cancel(); }
Progress Sorter::progress() const { return state_->progress(); }

Stats Sorter::stats() const {
  Stats stats = state_->stats();
  if (!uring_is_available()) stats.settings.io = IoBackend::sync;
  return stats;
}

}  // namespace spillway
