// Empties the ring into runs, by merging its batches.
//
// Under a limit only the best records so far can be wanted. While these leaders fit in memory, a
// spill merges them with the ring's batches into new leaders, and nothing goes to disk.
#pragma once

#include "libsort/sort/run_maker.h"

namespace spillway {

class RunSpiller final : public Spiller {
 public:
  RunSpiller(Context& context, const MergeRules& rules) : context_(context), rules_(rules) {}

  void start(const Team::Lock& lock, std::vector<Batch> batches, SpillTrigger trigger,
             const std::optional<InputPosition>& end, std::function<void()> done) override;
  void write_alone(std::string_view keyed_part, std::string_view trailer,
                   const std::optional<InputPosition>& end, unsigned member) override;
  [[nodiscard]] std::shared_ptr<const Cutoff> cutoff(const Team::Lock& /*lock*/) const override {
    return cutoff_;
  }

  // Before any spill: takes a run that an earlier process made.
  void adopt(std::vector<Segment> segments);

  // These need every spill to have ended. The leaders came after the runs in the input.
  void write_leaders(unsigned member);
  std::vector<std::unique_ptr<SortedInput>> take_runs() { return std::move(runs_); }
  [[nodiscard]] const std::vector<std::unique_ptr<SortedInput>>& runs() const { return runs_; }
  [[nodiscard]] const Batch& leaders() const { return leaders_; }

  [[nodiscard]] const std::vector<SpillStats>& stats(const Team::Lock& /*lock*/) const {
    return stats_;
  }

 private:
  struct Spill;

  std::shared_ptr<Spill> prepare(std::vector<Batch> batches, SpillTrigger trigger) const;
  void begin(const std::shared_ptr<Spill>& spill, unsigned member);
  bool renew_leaders(Spill& spill, unsigned member);
  void work(Spill& spill, unsigned member);
  void record(const Team::Lock& lock, std::unique_ptr<Run> run, SpillStats stats);

  Context& context_;
  const MergeRules rules_;
  bool leaders_fit_ = true;
  BatchBuffer leaders_buffer_;
  Batch leaders_;

  // Guarded by the team's lock.
  std::vector<std::unique_ptr<SortedInput>> runs_;
  std::vector<SpillStats> stats_;
  std::shared_ptr<const Cutoff> cutoff_;
};

}  // namespace spillway
