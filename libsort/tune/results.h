// What an experiment has measured, and what follows from it.
#pragma once

#include <deque>
#include <optional>
#include <tuple>

#include "libsort/tune/run_record.h"
#include "libsort/tune/workload.h"

namespace spillway::tune {

struct Trial {
  Point point;
  std::vector<double> seconds;
  RunRecord last;
  std::string failure;
  std::string skipped;  // Why it was not run.

  [[nodiscard]] bool is_measured() const { return failure.empty() && !seconds.empty(); }
  [[nodiscard]] double median() const;
  // From the least to the greatest, as a share of the median.
  [[nodiscard]] double spread() const;
};

struct Results {
  Kind kind = Kind::sort;
  std::vector<std::string> inputs;
  bool is_cold = false;
  bool was_interrupted = false;
  Point condition;  // The disk and the size that all trials had, where those were swept.
  std::vector<Choice> given_keys;
  std::deque<Trial> trials;  // The first has the settings as they were given.

  // Those that have had about equally many runs, the fastest first. A search leaves others that it
  // tried once and dropped, and one run cannot be ranked against a median.
  [[nodiscard]] std::vector<const Trial*> ranked() const;
};

// The results under each condition. It is never empty.
using Study = std::deque<Results>;
// All trials in one, each with its condition in its point.
Results flatten(const Study& study);

// The chance that times as much lower than `slower` as `faster` are would come from one
// distribution: the exact one-sided test of Mann and Whitney.
double chance_of_noise(const std::vector<double>& faster, const std::vector<double>& slower);

struct Verdict {
  const Trial* choice =
      nullptr;            // The first trial, unless another beats it. Null if none was measured.
  bool is_alone = false;  // It beats every other.
  std::string text;
};

Verdict judge(const Results& results);

struct Sizing {
  std::uint64_t threads = 0;
  std::uint64_t memory_mib = 0;
  bool operator<(const Sizing& other) const {
    return std::tie(threads, memory_mib) < std::tie(other.threads, other.memory_mib);
  }
};
// None unless the point chooses both.
std::optional<Sizing> sizing_of(const Point& point);

// Where memory and threads were both swept: of the points within a tenth of the fastest, that with
// the fewest threads, and then the least memory. Otherwise null.
const Trial* cheapest_adequate(const Results& results);
// Empty if the point leaves it as it was given.
std::string value_in(const Point& point, std::string_view name);

// Rows of memory and columns of threads, with a star at that point. Empty if there is none.
std::vector<std::vector<std::string>> sizing_table(const Results& results);

// A head, the ranked trials, and then the others.
std::vector<std::vector<std::string>> results_table(const Results& results);

std::string results_json(const Study& study);
std::string results_csv(const Results& results);
// The given settings with the recommended ones, as one of Hadoop's configuration files. Empty if
// nothing was measured.
std::string results_xml(const Results& results);

}  // namespace spillway::tune
