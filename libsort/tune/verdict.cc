#include <numeric>

#include "libsort/tune/results.h"
#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

constexpr double kLeastGain = 0.03;
// Five runs of one that are all faster than five of the other. No fewer runs can show a difference.
constexpr double kClearestOfFive = 1.0 / 252;

}  // namespace

double Trial::median() const {
  std::vector<double> sorted = seconds;
  std::sort(sorted.begin(), sorted.end());
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double Trial::spread() const {
  const auto [least, most] = std::minmax_element(seconds.begin(), seconds.end());
  return (*most - *least) / median();
}

// The orders of n and m values with u inversions are the coefficients of the Gaussian binomial.
double chance_of_noise(const std::vector<double>& faster, const std::vector<double>& slower) {
  std::size_t inversions = 0;
  for (const double a : faster) {
    for (const double b : slower) inversions += a >= b ? 1 : 0;
  }
  std::vector<long double> orders(inversions + 1);
  orders[0] = 1;
  long double all = 1;
  for (std::size_t i = 1; i <= faster.size(); ++i) {
    const std::size_t j = slower.size() + i;
    for (std::size_t u = inversions; u >= j; --u) orders[u] -= orders[u - j];
    for (std::size_t u = i; u <= inversions; ++u) orders[u] += orders[u - i];
    all = all * static_cast<long double>(j) / static_cast<long double>(i);
  }
  return static_cast<double>(std::accumulate(orders.begin(), orders.end(), 0.0L) / all);
}

std::vector<const Trial*> Results::ranked() const {
  std::size_t most_runs = 0;
  for (const Trial& trial : trials) {
    if (trial.is_measured()) most_runs = std::max(most_runs, trial.seconds.size());
  }
  // An interruption may have left a round unfinished.
  const std::size_t least_runs = most_runs > 2 ? most_runs - 1 : most_runs;
  std::vector<const Trial*> ranked;
  for (const Trial& trial : trials) {
    if (trial.is_measured() && trial.seconds.size() >= least_runs) ranked.push_back(&trial);
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](auto a, auto b) { return a->median() < b->median(); });
  return ranked;
}

Results flatten(const Study& study) {
  Results all = study.front();
  all.trials.clear();
  for (const Results& part : study) {
    all.was_interrupted |= part.was_interrupted;
    for (const Trial& trial : part.trials) {
      Point& point = all.trials.emplace_back(trial).point;
      point.insert(point.begin(), part.condition.begin(), part.condition.end());
    }
  }
  return all;
}

std::string value_in(const Point& point, std::string_view name) {
  const auto found = std::ranges::find(point, name, &Choice::first);
  return found != point.end() ? found->second : "";
}

std::optional<Sizing> sizing_of(const Point& point) {
  const std::string threads = value_in(point, kThreads);
  const std::string memory = value_in(point, kMemory);
  if (threads.empty() || memory.empty()) return std::nullopt;
  return Sizing{.threads = std::stoull(threads), .memory_mib = std::stoull(memory)};
}

const Trial* cheapest_adequate(const Results& results) {
  constexpr double kAdequate = 1.1;
  std::vector<const Trial*> sized = results.ranked();
  std::erase_if(sized, [](const Trial* it) { return !sizing_of(it->point); });
  if (sized.empty()) return nullptr;
  std::erase_if(sized, [most = kAdequate * sized[0]->median()](const Trial* it) {
    return it->median() > most;
  });
  return std::ranges::min(sized, std::less(), [](const Trial* it) { return sizing_of(it->point); });
}

Verdict judge(const Results& results) {
  const std::vector<const Trial*> ranked = results.ranked();
  if (ranked.empty()) return {.text = "Nothing was measured."};

  // The best of many looks good by chance more often than one does.
  const double allowed =
      std::clamp(0.05 / static_cast<double>(ranked.size()), kClearestOfFive * 1.01, 0.01);
  const Trial& best = *ranked[0];
  const auto is_beaten = [&](const Trial* other) {
    return best.median() <= (1 - kLeastGain) * other->median() &&
           chance_of_noise(best.seconds, other->seconds) <= allowed;
  };
  const Trial& given = results.trials[0];
  const std::size_t tied =
      ranked.size() - 1 - std::count_if(ranked.begin() + 1, ranked.end(), is_beaten);
  if (ranked.size() == 1)
    return {&best, false, "Only one point was measured, so nothing can be compared."};
  if (&best == &given && tied == 0)
    return {&given, true, "The settings as given beat every other point. Keep them."};
  if (given.is_measured() && !is_beaten(&given)) {
    return {
        &given, false,
        best.seconds.size() < 5
            ? "No winner: it takes five runs of a point to tell it from noise."
            : "No winner: nothing beats the settings as given by more than the noise. Keep them."};
  }
  const std::string gain = given.is_measured()
                               ? ", in " + percent(1 - best.median() / given.median()) +
                                     " less time than the settings as given"
                               : "";
  if (tied == 0) return {&best, true, "The winner is " + describe(best.point) + gain + "."};
  return {&best, false,
          "The lowest median is that of " + describe(best.point) + gain +
              ". But noise could explain its lead over " + counted(tied, "other point") + "."};
}

}  // namespace spillway::tune
