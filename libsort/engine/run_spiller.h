// Empties the ring into runs, by merging its batches.
#pragma once

#include "libsort/engine/run_maker.h"
#include "libsort/engine/top_records.h"

namespace spillway {

class RunSpiller final : public Spiller {
 public:
  // Borrows both.
  RunSpiller(Context& context, TopRecords& top) : context_(context), top_(top) {}

  void start(const Team::Lock& lock, std::vector<Batch> batches, SpillTrigger trigger,
             const std::optional<InputPosition>& end, std::function<void()> done) override;
  void write_alone(std::string_view alone, const std::optional<InputPosition>& end,
                   unsigned member) override;
  void keep_writing() const noexcept override { context_.store.devices().poll(); }
  [[nodiscard]] std::shared_ptr<const Cutoff> cutoff() const override { return top_.cutoff(); }

  // While no spill is under way: takes a run that was made elsewhere.
  void adopt(std::vector<Segment> segments, SpillTrigger trigger);

  // These need every spill to have ended.
  void write_top_records(unsigned member);
  [[nodiscard]] bool has_runs() const { return !runs_.empty(); }
  std::vector<std::unique_ptr<SortedInput>> take_runs() { return std::exchange(runs_, {}); }

  [[nodiscard]] const std::vector<SpillStats>& stats(const Team::Lock& /*lock*/) const {
    return stats_;
  }

 private:
  struct Spill;

  [[nodiscard]] const Schema& schema() const { return top_.early_rules().schema; }
  [[nodiscard]] std::shared_ptr<Spill> prepare(std::vector<Batch> batches,
                                               SpillTrigger trigger) const;
  void post(const Team::Lock& lock, const std::shared_ptr<Spill>& spill);
  void begin(const std::shared_ptr<Spill>& spill, unsigned member);
  void work(Spill& spill, unsigned member);
  void record(const Team::Lock& lock, std::unique_ptr<Run> run, SpillStats stats);

  Context& context_;
  TopRecords& top_;

  // Guarded by the team's lock.
  std::vector<std::unique_ptr<SortedInput>> runs_;
  std::vector<SpillStats> stats_;
};

}  // namespace spillway
