#include "libsort/base/meter.h"

#include "libsort/base/machine.h"

namespace spillway {

void Meter::begin_phase(std::string_view name, std::uint64_t total_bytes) {
  const std::lock_guard lock(mutex_);
  const double cpu_seconds = process_cpu_seconds();
  if (!phase_.empty()) {
    phases_.push_back(
        {std::string(phase_), phase_watch_.seconds(), cpu_seconds - phase_cpu_start_});
  }
  recorder.switch_to(0, name);
  phase_ = name;
  total_bytes_ = total_bytes;
  done_bytes_ = 0;
  phase_watch_ = {};
  phase_cpu_start_ = cpu_seconds;
}

void Meter::end_phase() { begin_phase({}, 0); }

void Meter::advance(std::uint64_t bytes) {
  done_bytes_ += bytes;
  if (!observer_) return;
  const std::lock_guard lock(mutex_);
  observer_({phase_, done_bytes_, total_bytes_, phase_watch_.seconds(), temp_bytes_});
}

Progress Meter::progress() const {
  const std::lock_guard lock(mutex_);
  return {phase_, done_bytes_, total_bytes_, phase_watch_.seconds(), temp_bytes_};
}

void Meter::temp_grew(std::uint64_t bytes) {
  temp_bytes_written += bytes;
  const std::uint64_t now = temp_bytes_ += bytes;
  std::uint64_t peak = peak_temp_bytes_;
  while (peak < now && !peak_temp_bytes_.compare_exchange_weak(peak, now)) {
  }
}

void Meter::report(Stats& stats) const {
  stats.counters = {
      {"MAP_INPUT_RECORDS", input_records},
      {"MAP_OUTPUT_RECORDS", input_records},
      {"COMBINE_INPUT_RECORDS", combiner_input_records},
      {"COMBINE_OUTPUT_RECORDS", combiner_output_records},
      {"SPILLED_RECORDS", spilled_records},
      {"REDUCE_OUTPUT_RECORDS", output_records},
      {"BYTES_READ", input_bytes},
      {"BYTES_WRITTEN", output_bytes},
      {"FILE_BYTES_READ", temp_bytes_read},
      {"FILE_BYTES_WRITTEN", temp_bytes_written},
  };
  stats.timeline = recorder.timeline();
  stats.peak_temp_bytes = peak_temp_bytes_;
  const std::lock_guard lock(mutex_);
  stats.phases = phases_;
}

}  // namespace spillway
