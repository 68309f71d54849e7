#include "libsort/tune/experiment.h"

namespace spillway::tune {
namespace {

constexpr std::size_t kMostPoints = 10'000;

}  // namespace

std::vector<Point> combinations(const std::vector<Sweep>& sweeps) {
  std::vector<Point> points(1);
  for (const Sweep& sweep : sweeps) {
    if (points.size() * sweep.values.size() > kMostPoints) {
      throw Error(ErrorCode::limit, "the sweeps have over " + std::to_string(kMostPoints) +
                                        " combinations; drop some values");
    }
    for (const Point& point : std::exchange(points, {})) {
      for (const std::string& value : sweep.values)
        points.emplace_back(point).emplace_back(sweep.name, value);
    }
  }
  return points;
}

void Experiment::sweep(const std::vector<Sweep>& sweeps) {
  std::vector<Trial*> trials = {&results_.trials.emplace_back()};
  for (Point& point : combinations(sweeps)) {
    if (!point.empty()) trials.push_back(&results_.trials.emplace_back(Trial{std::move(point)}));
  }
  warm_up();
  for (unsigned round = 0; round < repeats_; ++round) run_round(trials);
}

// The first point that works sets the output that all others must have.
void Experiment::warm_up() {
  for (Trial& trial : results_.trials) {
    measure(trial);
    if (!std::exchange(trial.seconds, {}).empty()) return;
  }
}

void Experiment::measure(Trial& trial) {
  if (!trial.failure.empty()) return;
  try {
    trial.last = run_(trial.point);
    trial.seconds.push_back(trial.last.seconds);
  } catch (const Error& error) {
    trial.failure = error.what();
  }
  observe_(trial);
}

void Experiment::run_round(std::vector<Trial*>& trials) {
  std::shuffle(trials.begin(), trials.end(), random_);
  for (Trial* const trial : trials) measure(*trial);
}

}  // namespace spillway::tune
