// Live measurements of one sort. Any thread may add to them, once per batch or block.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include <spillway/stats.h>

#include "libsort/base/chain_meter.h"
#include "libsort/base/latency_meter.h"
#include "libsort/base/stage_time.h"
#include "libsort/base/timeline.h"

namespace spillway {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Called often, from any thread, but from one at a time.
using ProgressObserver = std::function<void(const Progress&)>;

// How often a long merge looks up from its work.
constexpr std::uint64_t kRecordsPerStep = 16384;

class Meter {
 public:
  using Counter = std::atomic<std::uint64_t>;

  explicit Meter(ProgressObserver observer = {}) : observer_(std::move(observer)) {}

  // Ends the phase before it. `name` is a literal.
  void begin_phase(std::string_view name, std::uint64_t total_bytes);
  void end_phase();
  void advance(std::uint64_t bytes);
  [[nodiscard]] Progress progress() const;

  void temp_grew(std::uint64_t bytes);
  void temp_shrank(std::uint64_t bytes) { temp_bytes_ -= bytes; }
  [[nodiscard]] std::uint64_t temp_bytes() const { return temp_bytes_; }

  // Fills in the counters, the phases, the timeline and the peak of temporary space.
  void report(Stats& stats) const;

  TimelineRecorder recorder;
  std::optional<StageMeter> stages;
  ChainMeter chain;
  ChainMeter::Section cutting{&chain};  // Of slices. One merge comes after another.

  Counter input_records = 0;
  Counter input_bytes = 0;
  Counter skipped_records = 0;  // Of the input, by a mapper.
  Counter combiner_input_records = 0;
  Counter combiner_output_records = 0;
  Counter spilled_records = 0;
  Counter temp_bytes_written = 0;
  Counter temp_bytes_read = 0;
  Counter output_records = 0;
  Counter output_bytes = 0;

  // As in StorageStats.
  struct {
    Counter direct_input_bytes = 0;
    Counter direct_spill_bytes = 0;
    Counter direct_output_bytes = 0;
    Counter compressed_spill_bytes = 0;
    Counter ring_requests = 0;
    Counter ring_submissions = 0;
    Counter registered_requests = 0;
    std::atomic<const char*> compression_cause = "";
    std::atomic<std::uint8_t> spill_codec_id = 0;
    LatencyMeter read_latencies;
    LatencyMeter write_latencies;
  } storage;

 private:
  ProgressObserver observer_;
  Counter temp_bytes_ = 0;
  Counter peak_temp_bytes_ = 0;
  Counter done_bytes_ = 0;

  mutable std::mutex mutex_;  // Guards the rest.
  std::vector<PhaseStats> phases_;
  std::string_view phase_;
  std::uint64_t total_bytes_ = 0;
  Stopwatch phase_watch_;
  double phase_cpu_start_ = 0;
};

}  // namespace spillway
