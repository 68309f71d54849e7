// Measures points against each other. Machines drift, so the points take turns, in a new order in
// each round, after a run that warms up and is not counted.
#pragma once

#include <atomic>
#include <random>

#include "libsort/tune/results.h"

namespace spillway::tune {

struct Sweep {
  std::string name;
  std::vector<std::string> values;
};

// Of their values. Without a sweep there is one, which is empty.
std::vector<Point> combinations(const std::vector<Sweep>& sweeps);

struct SearchLimits {
  double seconds = 0;
  std::uint64_t memory_bytes = 0;
  const std::atomic<bool>* interrupt = nullptr;
};

class Experiment {
 public:
  // As Runner::run().
  using Run = std::function<RunRecord(const Point&)>;
  using Observer = std::function<void(const Trial&)>;

  // Borrows the first two. `observe` hears of each run.
  Experiment(const Workload& workload, Results& results, unsigned repeats, Run run,
             Observer observe)
      : workload_(workload),
        results_(results),
        repeats_(repeats),
        run_(std::move(run)),
        observe_(std::move(observe)) {}

  // Call one of them, once. Interrupted passes through, and leaves what was measured in the
  // results. Every combination of the values.
  void sweep(const std::vector<Sweep>& sweeps);
  void search(const SearchLimits& limits);

 private:
  void warm_up();
  void measure(Trial& trial);
  void run_round(std::vector<Trial*>& trials);

  const Workload& workload_;
  Results& results_;
  const unsigned repeats_;
  const Run run_;
  const Observer observe_;
  std::minstd_rand random_;
};

}  // namespace spillway::tune
