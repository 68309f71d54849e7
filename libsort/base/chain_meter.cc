#include "libsort/base/chain_meter.h"

#include <algorithm>
#include <utility>

#include "libsort/base/machine.h"

namespace spillway {
namespace {

thread_local std::int64_t ended_tasks_ns = 0;

// This thread's processor time, which is set back by each task as it ends.
std::int64_t own_cpu_ns() { return thread_cpu_ns() - ended_tasks_ns; }

void raise_to(std::atomic<std::int64_t>& most, std::int64_t value) {
  for (std::int64_t seen = most; seen < value && !most.compare_exchange_weak(seen, value);)
    continue;
}

}  // namespace

ChainMeter::Task::Task(ChainMeter* meter) : meter_(meter), start_ns_(meter ? own_cpu_ns() : 0) {}

ChainMeter::Task::~Task() {
  if (meter_ == nullptr || thread_ != std::this_thread::get_id()) return;
  const std::int64_t own_ns = own_cpu_ns() - start_ns_;
  ended_tasks_ns += own_ns;
  raise_to(meter_->longest_task_ns_, own_ns);
}

ChainMeter::Exclusive::Exclusive(Section& section)
    : section_(section), start_ns_(section.meter_ ? own_cpu_ns() : 0) {}

ChainMeter::Exclusive::~Exclusive() {
  ChainMeter* const meter = section_.meter_;
  if (meter == nullptr) return;
  if (const unsigned phase = meter->phase_; section_.phase_.exchange(phase) != phase)
    section_.total_ns_ = 0;
  raise_to(meter->busiest_section_ns_, section_.total_ns_ += own_cpu_ns() - start_ns_);
}

double ChainMeter::end_phase() {
  end_step();
  ++phase_;
  const std::int64_t now_ns = own_cpu_ns();
  const std::int64_t caller_ns = now_ns - std::exchange(caller_start_ns_, now_ns);
  // A sorter may change hands, and the clocks of two threads cannot be compared.
  const bool is_same_caller =
      std::exchange(caller_, std::this_thread::get_id()) == std::this_thread::get_id();
  const std::int64_t chain_ns = std::max(
      {is_same_caller ? caller_ns : 0, steps_ns_.exchange(0), busiest_section_ns_.exchange(0)});
  return static_cast<double>(chain_ns) / 1e9;
}

}  // namespace spillway
