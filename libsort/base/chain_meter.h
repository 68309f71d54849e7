// Measures what limits a sort on many cores, on a machine that may have few.
//
// A phase is a sequence of steps, such as one spill, and a step is tasks that do not depend on each
// other, such as its slices. Even with a core for each thread, the phase lasts at least as long as
// each of these, and its chain is the longest of them:
//
//   what the calling thread does outside tasks
//   the longest task of each step, one after another
//   the time in any one section that admits only one thread
//
// They are not added up, because they may overlap and a section may lie in a task. All are
// processor times of single threads, so sharing a core does not change them.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace spillway {

// Thread-safe.
class ChainMeter {
 public:
  // Work that any thread could do. A thread may take it up in the middle of a section or of another
  // task, while that one waits, and so it does not count towards those. The meter may be null.
  class Task {
   public:
    explicit Task(ChainMeter* meter);
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();

   private:
    ChainMeter* const meter_;
    const std::thread::id thread_ = std::this_thread::get_id();  // It counts only if it ends there.
    const std::int64_t start_ns_;
  };

  // Something that one thread has at a time, such as a lock, a reader or a file.
  class Section {
   public:
    explicit Section(ChainMeter* meter) : meter_(meter) {}

   private:
    friend class ChainMeter;

    ChainMeter* const meter_;  // It may be null.
    std::atomic<unsigned> phase_ = 0;
    std::atomic<std::int64_t> total_ns_ = 0;  // In that phase.
  };

  // Time in a section.
  class Exclusive {
   public:
    explicit Exclusive(Section& section);
    Exclusive(const Exclusive&) = delete;
    Exclusive& operator=(const Exclusive&) = delete;
    ~Exclusive();

   private:
    Section& section_;
    const std::int64_t start_ns_;
  };

  // All tasks from now on depend on those that have ended.
  void end_step() { steps_ns_ += longest_task_ns_.exchange(0); }

  // Returns the chain since the last call, in seconds. Call it from one thread at a time.
  double end_phase();

 private:
  std::atomic<unsigned> phase_ = 0;
  std::atomic<std::int64_t> busiest_section_ns_ = 0;
  std::atomic<std::int64_t> longest_task_ns_ = 0;
  std::atomic<std::int64_t> steps_ns_ = 0;
  std::thread::id caller_;
  std::int64_t caller_start_ns_ = 0;
};

}  // namespace spillway
