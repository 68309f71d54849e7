// Counts requests by how long they took.
#pragma once

#include <array>
#include <atomic>

#include <spillway/stats.h>

namespace spillway {

// Thread-safe.
class LatencyMeter {
 public:
  void note(double seconds) noexcept;
  [[nodiscard]] Latencies latencies() const;

 private:
  std::array<std::atomic<std::uint64_t>, 112> counts_{};  // Up to about four minutes.
};

void add_latencies(Latencies& sum, const Latencies& more);

}  // namespace spillway
