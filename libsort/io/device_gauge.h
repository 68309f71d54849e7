// Learns a device's bandwidth, stalls and seeks from the requests that it serves anyway, and says
// how deep and how large those should be.
//
// Nobody watches for completions, so their times are only known where a thread waited for one. A
// sample is the time from one such moment to the next, if the device had work all along. A device
// that is never waited for gives none, and needs no more than the least depth.
#pragma once

#include <algorithm>
#include <cstddef>

namespace spillway {

// How to keep a device busy.
struct DevicePace {
  std::size_t depth_bytes = 0;    // To have in flight.
  std::size_t request_bytes = 0;  // Neighbours are joined up to this size.
  std::size_t seek_bytes = 0;     // What it could move in the time of a seek.
  double bytes_per_second = 0;    // Zero until it has been waited for.

  // Makes it the pace of two devices that work side by side.
  void add(const DevicePace& other) {
    *this = {depth_bytes + other.depth_bytes, std::max(request_bytes, other.request_bytes),
             std::max(seek_bytes, other.seek_bytes), bytes_per_second + other.bytes_per_second};
  }

  // To read or write in one place, which leaves 4% of the time to seeks.
  [[nodiscard]] std::size_t stretch_bytes() const { return 24 * seek_bytes; }

  // `stall_seconds` is the longest that the device stays silent, and at least its latency.
  static DevicePace of(double bytes_per_second, double stall_seconds, double seek_seconds,
                       std::size_t least_depth_bytes);
};

// What a merge of so many runs reads ahead, to keep the devices busy and to spare them seeks.
inline std::size_t read_ahead_bytes(const DevicePace& pace, std::size_t runs) {
  return 2 * pace.depth_bytes + runs * pace.stretch_bytes();
}

// Times are in seconds, from any fixed moment.
class DeviceGauge {
 public:
  // The device had nothing to do until now.
  void start(double now) { open_ = {.seconds = -now}; }
  // A request has ended. It `jumped` if it did not follow the one before.
  void count(std::size_t bytes, bool jumped) {
    open_.bytes += static_cast<double>(bytes);
    open_.jumps += jumped ? 1 : 0;
  }
  // A wait has ended with those that were counted last.
  void note_wait(double since, double now);

  [[nodiscard]] DevicePace pace(std::size_t least_depth_bytes) const;

 private:
  struct Sample {
    double seconds = 0;
    double bytes = 0;
    double jumps = 0;
  };

  Sample open_;
  Sample following_;  // The sum of the samples without a jump.
  Sample jumping_;
  double stall_seconds_ = 0;
};

}  // namespace spillway
