#include "libsort/base/meter.h"

#include <spillway/codec.h>

#include "libsort/base/bytes.h"
#include "libsort/base/machine.h"

namespace spillway {

void Meter::begin_phase(std::string_view name, std::uint64_t total_bytes) {
  const std::lock_guard lock(mutex_);
  const double cpu_seconds = process_cpu_seconds();
  const double chain_seconds = chain.end_phase();
  if (!phase_.empty()) {
    const double work_seconds = cpu_seconds - phase_cpu_start_;
    phases_.push_back({std::string(phase_), phase_watch_.seconds(), work_seconds,
                       std::min(chain_seconds, work_seconds)});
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
      {"MAP_OUTPUT_RECORDS", minus(input_records, skipped_records)},
      {"COMBINE_INPUT_RECORDS", combiner_input_records},
      {"COMBINE_OUTPUT_RECORDS", combiner_output_records},
      {"SPILLED_RECORDS", spilled_records},
      {"REDUCE_OUTPUT_RECORDS", output_records},
      {"BYTES_READ", input_bytes},
      {"BYTES_WRITTEN", output_bytes},
      {"FILE_BYTES_READ", temp_bytes_read},
      {"FILE_BYTES_WRITTEN", temp_bytes_written},
  };
  const Codec* const codec = codec_with_id(storage.spill_codec_id);
  stats.storage = {.direct_input_bytes = storage.direct_input_bytes,
                   .direct_spill_bytes = storage.direct_spill_bytes,
                   .direct_output_bytes = storage.direct_output_bytes,
                   .compressed_spill_bytes = storage.compressed_spill_bytes,
                   .spill_codec = std::string(codec != nullptr ? codec->name : "program"),
                   .compression_cause =
                       storage.compressed_spill_bytes > 0 ? storage.compression_cause.load() : "",
                   .ring_requests = storage.ring_requests,
                   .ring_submissions = storage.ring_submissions,
                   .registered_requests = storage.registered_requests,
                   .read_latencies = storage.read_latencies.latencies(),
                   .write_latencies = storage.write_latencies.latencies()};
  stats.timeline = recorder.timeline();
  if (stages) stats.stages = stages->stages();
  stats.peak_temp_bytes = peak_temp_bytes_;
  const std::lock_guard lock(mutex_);
  stats.phases = phases_;
}

}  // namespace spillway
