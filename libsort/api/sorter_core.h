// What the library's sorters have in common, whatever their records are like: an engine, its share
// of a budget, and the order of calls.
//
//   collecting --finish()--> waiting --the first read--> reading --> ended
//
// Any thread may reclaim the memory in the first three. So readers copy records out under a shared
// lock, and between two reads they hold only a count, from which a new merge can go on.
#pragma once

#include <spillway/sorter.h>

#include <shared_mutex>

#include "libsort/api/ledger.h"
#include "libsort/base/errors.h"
#include "libsort/engine/engine.h"

namespace spillway::detail {

// A sorter's entry in its shared budget, if it has one, for as long as this lives.
class Membership {
 public:
  Membership(std::shared_ptr<MemoryBudget> budget, std::function<std::size_t()> free)
      : budget_(std::move(budget)), account_(std::make_shared<Account>(std::move(free))) {}
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership() { leave(); }

  [[nodiscard]] Ledger* ledger() const { return budget_ ? &Ledger::of(*budget_) : nullptr; }
  [[nodiscard]] Account& account() const { return *account_; }
  [[nodiscard]] Plan plan(Settings settings, const Demands& demands) const;
  void leave() const {
    if (budget_) ledger()->remove(*account_);
  }

 private:
  const std::shared_ptr<MemoryBudget> budget_;
  const std::shared_ptr<Account> account_;
};

// What a reader wants after a record.
enum class Want {
  more,
  pause,
  pause_on_view,  // It has not copied the record, so nothing is reclaimed until its next read.
  end,
};

// Adder 0 and reader 0 are the sorter's own. The other adders join the team from outside, and so
// does whoever reclaims memory.
class SorterCore {
 public:
  // Borrows what the rules refer to. They stand in for the options on order, combining and limit.
  SorterCore(const MergeRules& rules, const SorterOptions& options, double aside_share = 0);
  SorterCore(const SorterCore&) = delete;
  SorterCore& operator=(const SorterCore&) = delete;

  void abandon() noexcept;

  [[nodiscard]] Context& context() { return context_; }
  void throw_if_failed() const { context_.team.throw_if_failed(); }

  // Throws unless records may still be added.
  Adder& adder(unsigned number) {
    throw_if_failed();
    require(!is_finished_, "add() was called after finish()");
    return adders_[number];
  }
  // In place of any records.
  void add_sorted(std::unique_ptr<SortedInput> input) { engine_.add_sorted(std::move(input)); }
  unsigned take_adder();
  void give_back_adder(unsigned number);

  std::size_t spill_now();
  std::size_t reclaim();
  void finish();
  [[nodiscard]] bool is_finished() const { return is_finished_; }

  // It starts at the first key whose prefix is not less than `start`.
  unsigned take_reader(KeyPrefix start);
  void give_back_reader(unsigned number);
  // Gives the reader's next records to visit(record), which returns a Want. None at the end.
  template <typename Visit>
  void read(unsigned number, Visit visit) {
    const std::shared_lock lock = lock_for_reading();
    Place& place = places_[number];
    if (place.has_ended) return;
    context_.team.guard([&] {
      const Want want =
          number == 0 ? pass_on(engine_, place, visit) : pass_on(open(place), place, visit);
      place.holds_view = want == Want::pause_on_view;
      if (want == Want::end) end(number);
    });
  }
  // While reader 0 visits a record: adds to it those that lie right behind it, up to `most_bytes`
  // in all.
  std::string_view with_following(std::string_view record, std::size_t most_bytes) {
    const Extent taken = engine_.take_following(most_bytes - record.size());
    places_[0].passed += taken.records;
    return {record.data(), record.size() + taken.bytes};
  }
  void rewind(unsigned number);

  // In place of read(): the next slice, or null at the end. From the first call on, nothing is
  // reclaimed.
  MergeAhead::SliceMerger* next_slice(const SliceBuffers& buffers);

  void cancel() { context_.team.fail(cancellation_); }
  [[nodiscard]] Progress progress() const { return context_.meter.progress(); }
  [[nodiscard]] Stats stats() const;

 private:
  enum class Stage { collecting, waiting, reading, ended };

  struct OwnMerge {
    OwnMerge(const Engine& engine, Context& context);

    Workspace workspace;
    const std::unique_ptr<SlicedMerge> merge;
    MergeCursor cursor;
  };

  // Where one reader stands.
  struct alignas(64) Place {
    KeyPrefix start;
    std::uint64_t passed = 0;
    std::uint64_t to_skip = 0;  // Of those, the ones that a new merge will bring again.
    bool holds_view = false;
    bool has_ended = false;
    std::unique_ptr<OwnMerge> merge;  // Not for reader 0, which reads the engine's.
  };

  template <typename Records, typename Visit>
  Want pass_on(Records& records, Place& place, Visit visit) {
    std::string_view record;
    for (; place.to_skip > 0 && records.next(record); --place.to_skip) throw_if_failed();
    Want want = Want::more;
    std::uint64_t count = 0;
    for (; want == Want::more; ++count) want = records.next(record) ? visit(record) : Want::end;
    place.passed += count;
    return want;
  }

  std::shared_lock<std::shared_mutex> lock_for_reading();
  std::unique_lock<std::shared_mutex> lock_out_readers();
  void plan_merges(Stage next);
  void plan_last_merge();
  void pin_reading_memory();
  void note_use();
  MergeCursor& open(Place& place);
  void end(unsigned reader);
  std::size_t free_memory();
  std::size_t compact();

  // Made beforehand, so that a destructor need not allocate it.
  const std::exception_ptr cancellation_ =
      std::make_exception_ptr(Error(ErrorCode::cancelled, "the sort was cancelled"));
  const bool keeps_records_;
  const Membership membership_;
  Context context_;
  Engine engine_;
  std::deque<Adder> adders_;

  std::mutex mutex_;  // Guards changes to these three.
  std::vector<unsigned> free_adders_;
  std::vector<unsigned> free_readers_;
  std::atomic<bool> is_finished_ = false;

  std::mutex planning_;        // For one plan_merges() at a time. Reclaiming does not need it.
  std::mutex gate_;            // Keeps readers from starving one who wants them out.
  std::shared_mutex reading_;  // Guards the rest. A reader's place is its own under a shared lock.
  std::atomic<Stage> stage_ = Stage::collecting;
  bool is_planned_ = false;
  bool is_compact_ = false;
  std::vector<Place> places_;
};

}  // namespace spillway::detail
