#include "libsort/query/spread/key_ranges.h"

#include <cmath>

namespace spillway {
namespace {

// No record's word lies between that of the key and one more.
std::vector<Word> bound_in(const RangeStart& start, std::size_t run) {
  std::vector<Word> words = start.key;
  if (run < start.run) ++words.back();
  return words;
}

}  // namespace

KeyRange SortRange::keys_in(std::size_t run) const {
  return {bound_in(start, run), end ? std::optional(bound_in(*end, run)) : std::nullopt};
}

// A run misplaces up to one of its steps at each end of a range, and those errors are independent.
std::size_t samples_of_run(std::size_t runs, std::size_t ranges, double share) {
  if (ranges < 2) return 0;
  const auto count = static_cast<double>(runs);
  const double in_all = static_cast<double>(ranges) * std::max(16 * std::sqrt(count), 128.0);
  return static_cast<std::size_t>(std::ceil(in_all * std::max(share, 1 / count)));
}

std::vector<SortRange> choose_ranges(std::span<const std::vector<KeySample>> samples,
                                     std::size_t count, bool divides_keys) {
  struct Point {
    const KeySample* sample;
    std::size_t run;

    [[nodiscard]] auto place() const { return std::tie(sample->key.words, run); }
  };
  std::vector<Point> points;
  std::uint64_t left = 0;
  for (std::size_t run = 0; run < samples.size(); ++run) {
    for (const KeySample& sample : samples[run]) {
      points.push_back({&sample, divides_keys && sample.key.complete ? run : 0});
      left += sample.weight;
    }
  }
  std::ranges::sort(points, {}, &Point::place);

  // What is left is shared out anew, so that a large key makes all later ranges a little smaller.
  std::vector<SortRange> ranges(1);
  for (auto point = points.begin(); point != points.end();) {
    const Point first = *point;
    std::uint64_t weight = 0;
    for (; point != points.end() && point->place() == first.place(); ++point)
      weight += point->sample->weight;
    const std::uint64_t taken = ranges.back().weight;
    if (taken > 0 && ranges.size() < count &&
        taken + weight / 2 >= left / (count - ranges.size() + 1)) {
      left -= taken;
      const RangeStart start =
          ranges.back().end.emplace(RangeStart{first.sample->key.words, first.run});
      ranges.push_back({start});
    }
    ranges.back().weight += weight;
    const std::vector<Word>& words = first.sample->key.words;
    if (words.size() == KeyPrefix::kMaxWords)
      ranges.back().alike_weight = std::max(ranges.back().alike_weight, weight);
  }
  return ranges;
}

}  // namespace spillway
