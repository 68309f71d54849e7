#include <spillway/parts.h>

#include <algorithm>
#include <queue>
#include <tuple>
#include <utility>

namespace spillway::parts {
namespace {

constexpr std::size_t kMostForSearch = 64;

struct Planned {
  std::uint64_t bytes = 0;
  std::size_t number = 0;

  bool operator>(const Planned& other) const {
    return std::tie(bytes, number) > std::tie(other.bytes, other.number);
  }
};

class Steps {
 public:
  explicit Steps(std::size_t runs) : runs_(runs) {}

  Planned merge(std::span<const Planned> inputs) {
    Planned result{0, runs_ + steps_.size()};
    MergeStep& step = steps_.emplace_back();
    for (const Planned& input : inputs) {
      step.push_back(input.number);
      result.bytes += input.bytes;
    }
    return result;
  }

  std::vector<MergeStep> take() { return std::move(steps_); }

 private:
  std::size_t runs_;
  std::vector<MergeStep> steps_;
};

// Every merge but the first is full. The first takes what is left over, since its bytes move most.
std::size_t first_width(std::size_t surplus_runs, std::size_t factor) {
  return (surplus_runs - 1) % (factor - 1) + 2;
}

void plan_huffman(const std::vector<Planned>& runs, std::size_t factor, Steps& steps) {
  std::priority_queue smallest(std::greater<>(), runs);
  for (std::size_t width = first_width(runs.size() - 1, factor); smallest.size() > 1;
       width = factor) {
    std::vector<Planned> inputs;
    for (; inputs.size() < width; smallest.pop()) inputs.push_back(smallest.top());
    smallest.push(steps.merge(inputs));
  }
}

// Leaves a power of `factor` runs, by merging the lightest stretch that is long enough.
std::vector<Planned> plan_pass(const std::vector<Planned>& runs, std::size_t factor, Steps& steps) {
  std::size_t target = factor;
  while (target * factor < runs.size()) target *= factor;
  const std::size_t surplus = runs.size() - target;
  const std::size_t length = surplus + (surplus + factor - 2) / (factor - 1);

  std::vector<std::uint64_t> sums(runs.size() + 1);
  for (std::size_t i = 0; i < runs.size(); ++i) sums[i + 1] = sums[i] + runs[i].bytes;
  std::size_t begin = 0;
  for (std::size_t i = 0; i + length <= runs.size(); ++i) {
    if (sums[i + length] - sums[i] < sums[begin + length] - sums[begin]) begin = i;
  }

  std::vector<Planned> after(runs.begin(), runs.begin() + begin);
  std::size_t width = first_width(surplus, factor);
  for (std::size_t at = begin; at < begin + length; at += std::exchange(width, factor)) {
    after.push_back(steps.merge(std::span(runs).subspan(at, width)));
  }
  after.insert(after.end(), runs.begin() + begin + length, runs.end());
  return after;
}

// Dynamic programming over stretches of neighbours.
class StableSearch {
 public:
  StableSearch(const std::vector<Planned>& runs, std::size_t factor)
      : runs_(runs), factor_(factor), choices_(runs.size() * (runs.size() + 1) * factor) {
    for (std::size_t length = 2; length <= runs.size(); ++length) {
      for (std::size_t begin = 0; begin + length <= runs.size(); ++begin)
        solve(begin, begin + length);
    }
  }

  Planned emit(std::size_t begin, std::size_t end, Steps& steps) {
    if (end - begin == 1) return runs_[begin];
    std::vector<Planned> inputs;
    for (std::size_t parts = factor_; begin < end; --parts) {
      const std::size_t split =
          parts == 1 || end - begin == 1 ? end : choice(begin, end, parts).split;
      inputs.push_back(emit(begin, split, steps));
      begin = split;
    }
    return steps.merge(inputs);
  }

 private:
  // The cheapest way to turn a stretch into at most so many runs, and where the first of them ends.
  struct Choice {
    std::uint64_t bytes = 0;
    std::size_t split = 0;
  };

  Choice& choice(std::size_t begin, std::size_t end, std::size_t parts) {
    return choices_[(begin * (runs_.size() + 1) + end) * factor_ + parts - 1];
  }

  void solve(std::size_t begin, std::size_t end) {
    for (std::size_t parts = 2; parts <= factor_; ++parts) {
      Choice& best = choice(begin, end, parts) = {UINT64_MAX};
      for (std::size_t split = begin + 1; split < end; ++split) {
        const std::uint64_t bytes =
            choice(begin, split, 1).bytes + choice(split, end, parts - 1).bytes;
        if (bytes < best.bytes) best = {bytes, split};
      }
    }
    std::uint64_t& whole = choice(begin, end, 1).bytes = choice(begin, end, factor_).bytes;
    for (std::size_t i = begin; i < end; ++i) whole += runs_[i].bytes;
  }

  const std::vector<Planned>& runs_;
  const std::size_t factor_;
  std::vector<Choice> choices_;
};

}  // namespace

std::vector<MergeStep> plan_merges(std::span<const std::uint64_t> run_bytes, std::size_t factor,
                                   bool stable) {
  if (factor < 2) throw Error(ErrorCode::invalid_argument, "the merge factor must be at least 2");
  std::vector<Planned> runs;
  for (const std::uint64_t bytes : run_bytes) runs.push_back({bytes, runs.size()});
  Steps steps(runs.size());
  while (stable && runs.size() > std::max(factor, kMostForSearch))
    runs = plan_pass(runs, factor, steps);
  if (runs.size() <= factor) {
    steps.merge(runs);
  } else if (stable) {
    StableSearch(runs, factor).emit(0, runs.size(), steps);
  } else {
    plan_huffman(runs, factor, steps);
  }
  return steps.take();
}

}  // namespace spillway::parts
