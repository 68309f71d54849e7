// Measures what limits a sort on many cores, on a machine that may have few.
//
// A phase is a sequence of steps, such as one spill, and a step is tasks that do not depend on each
// other, such as its slices. However many cores there are, the phase lasts as long as its chain:
//
//   what the calling thread does outside tasks
//   + the longest task of each step
//   + the time in the busiest section that only one thread can be in
//
// All three are processor times of single threads, so sharing a core does not change them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <thread>

namespace spillway {

// Thread-safe.
class ChainMeter {
 public:
  enum class Section { team, input, schedule, io_queue, output };

  // A task that runs inside another, while that one waits, does not count towards it.
  class Task {
   public:
    explicit Task(ChainMeter& meter);
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();

   private:
    ChainMeter& meter_;
    Task* const outer_;
    const std::int64_t start_ns_;
    std::int64_t nested_ns_ = 0;
  };

  // Time in a section. The meter may be null.
  class Exclusive {
   public:
    Exclusive(ChainMeter* meter, Section section);
    Exclusive(const Exclusive&) = delete;
    Exclusive& operator=(const Exclusive&) = delete;
    ~Exclusive();

   private:
    std::atomic<std::int64_t>* const total_ns_;
    const std::int64_t start_ns_;
  };

  // All tasks from now on depend on those that have ended.
  void end_step() { steps_ns_ += longest_task_ns_.exchange(0); }

  // Returns the chain since the last call, in seconds. Call it from one thread at a time.
  double end_phase();

 private:
  static constexpr std::size_t kSections = 5;

  std::array<std::atomic<std::int64_t>, kSections> sections_ns_{};
  std::atomic<std::int64_t> longest_task_ns_ = 0;
  std::atomic<std::int64_t> steps_ns_ = 0;
  std::atomic<std::thread::id> caller_;
  std::atomic<std::int64_t> caller_tasks_ns_ = 0;
  std::int64_t caller_start_ns_ = 0;
};

}  // namespace spillway
