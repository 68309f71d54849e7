#include "libsort/base/latency_meter.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace spillway {
namespace {

constexpr double kBucketsPerOctave = 4;

}  // namespace

std::uint64_t Latencies::requests() const {
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

double Latencies::percentile_seconds(double share) const {
  const double wanted = std::max(share * static_cast<double>(requests()), 1.0);
  double seen = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    seen += static_cast<double>(counts[i]);
    if (seen >= wanted) return std::exp2(static_cast<double>(i) / kBucketsPerOctave) / 1e6;
  }
  return 0;
}

void LatencyMeter::note(double seconds) noexcept {
  const double bucket = std::ceil(kBucketsPerOctave * std::log2(std::max(seconds * 1e6, 1.0)));
  ++counts_[std::min(static_cast<std::size_t>(bucket), counts_.size() - 1)];
}

Latencies LatencyMeter::latencies() const {
  Latencies result{{counts_.begin(), counts_.end()}};
  while (!result.counts.empty() && result.counts.back() == 0) result.counts.pop_back();
  return result;
}

void add_latencies(Latencies& sum, const Latencies& more) {
  sum.counts.resize(std::max(sum.counts.size(), more.counts.size()));
  for (std::size_t i = 0; i < more.counts.size(); ++i) sum.counts[i] += more.counts[i];
}

}  // namespace spillway
