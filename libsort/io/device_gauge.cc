#include "libsort/io/device_gauge.h"

#include <algorithm>
#include <cmath>

#include "libsort/base/bytes.h"

namespace spillway {

// Twice what it moves in a stall leaves room to grow, since a queue that is too shallow hides
// bandwidth.
DevicePace DevicePace::of(double bytes_per_second, double stall_seconds, double seek_seconds,
                          std::size_t least_depth_bytes) {
  const auto bytes_in = [&](double seconds) {
    return seconds > 0 ? static_cast<std::size_t>(std::min(bytes_per_second * seconds, 1.0 * kGiB))
                       : 0;
  };
  const std::size_t depth_bytes = std::max(bytes_in(2 * stall_seconds), least_depth_bytes);
  return {depth_bytes, std::clamp(depth_bytes / 8, 128 * kKiB, 4 * kMiB), bytes_in(seek_seconds),
          bytes_per_second};
}

void DeviceGauge::note_wait(double since, double now) {
  constexpr double kLongestStallSeconds = 0.25;  // A longer one is no habit of the device.
  constexpr double kMemorySeconds = 2;
  const double seconds = open_.seconds + now;
  Sample& sum = open_.jumps > 0 ? jumping_ : following_;
  sum = {sum.seconds + seconds, sum.bytes + open_.bytes, sum.jumps + open_.jumps};
  stall_seconds_ = std::max(std::min(now - since, kLongestStallSeconds),
                            stall_seconds_ * std::exp(-seconds / kMemorySeconds));
  start(now);
}

// Until some requests have followed each other, all of a jump's time is taken for its seek.
DevicePace DeviceGauge::pace(std::size_t least_depth_bytes) const {
  const Sample& streaming = following_.seconds > 0 ? following_ : jumping_;
  if (streaming.seconds <= 0) return DevicePace::of(0, 0, 0, least_depth_bytes);
  const double bytes_per_second = streaming.bytes / streaming.seconds;
  const double moving_seconds = following_.seconds > 0 ? jumping_.bytes / bytes_per_second : 0;
  return DevicePace::of(bytes_per_second, stall_seconds_,
                        (jumping_.seconds - moving_seconds) / std::max(jumping_.jumps, 1.0),
                        least_depth_bytes);
}

}  // namespace spillway
