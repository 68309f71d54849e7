#include "libsort/base/chain_meter.h"

#include <algorithm>
#include <utility>

#include "libsort/base/machine.h"

namespace spillway {
namespace {

thread_local ChainMeter::Task* innermost_task = nullptr;

}  // namespace

ChainMeter::Task::Task(ChainMeter& meter)
    : meter_(meter), outer_(std::exchange(innermost_task, this)), start_ns_(thread_cpu_ns()) {}

ChainMeter::Task::~Task() {
  const std::int64_t whole_ns = thread_cpu_ns() - start_ns_;
  const std::int64_t own_ns = whole_ns - nested_ns_;
  innermost_task = outer_;
  if (outer_ != nullptr) outer_->nested_ns_ += whole_ns;
  if (meter_.caller_ == std::this_thread::get_id()) meter_.caller_tasks_ns_ += own_ns;
  std::int64_t longest_ns = meter_.longest_task_ns_;
  while (longest_ns < own_ns &&
         !meter_.longest_task_ns_.compare_exchange_weak(longest_ns, own_ns)) {
  }
}

ChainMeter::Exclusive::Exclusive(ChainMeter* meter, Section section)
    : total_ns_(meter ? &meter->sections_ns_[static_cast<std::size_t>(section)] : nullptr),
      start_ns_(meter ? thread_cpu_ns() : 0) {}

ChainMeter::Exclusive::~Exclusive() {
  if (total_ns_ != nullptr) *total_ns_ += thread_cpu_ns() - start_ns_;
}

double ChainMeter::end_phase() {
  end_step();
  std::int64_t busiest_ns = 0;
  for (auto& section_ns : sections_ns_) busiest_ns = std::max(busiest_ns, section_ns.exchange(0));
  const std::int64_t now_ns = thread_cpu_ns();
  const std::int64_t outside_ns =
      now_ns - std::exchange(caller_start_ns_, now_ns) - caller_tasks_ns_.exchange(0);
  // A sorter may change hands, and the clocks of two threads cannot be compared.
  const bool is_same_caller =
      caller_.exchange(std::this_thread::get_id()) == std::this_thread::get_id();
  const std::int64_t chain_ns = (is_same_caller ? std::max<std::int64_t>(outside_ns, 0) : 0) +
                                steps_ns_.exchange(0) + busiest_ns;
  return static_cast<double>(chain_ns) / 1e9;
}

}  // namespace spillway
