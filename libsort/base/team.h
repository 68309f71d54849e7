// The threads of one sort.
//
// A team of N is the calling thread, member 0, and up to N - 1 threads that start when there is
// first work for them. No member has a fixed role: one that would otherwise wait for a spill joins
// in it. So N threads keep N cores busy in every phase and never use more, and a team of one works
// by the same code. Threads that add records may take part too, under numbers from N up.
//
// The team's lock guards its tasks and the order in which members take turns, and a wait under it
// ends when any member fails. Merges and the spill store have locks of their own.
#pragma once

#include <spillway/host.h>

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "libsort/base/monitor.h"

namespace spillway {

class Team {
 public:
  using Lock = Monitor::Lock;
  using Task = std::function<void(unsigned member)>;

  static constexpr unsigned kMostMembers = 256;

  // Borrows both. Without a pool it starts its own threads.
  explicit Team(unsigned size, ThreadPool* pool = nullptr, ChainMeter* meter = nullptr);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() { stop(); }

  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] Lock lock() const { return Lock(monitor_); }

  // Queues `task` for an idle member, or for one that helps while it waits.
  void post(const Lock& /*lock*/, Task task) { enqueue(tasks_, std::move(task)); }

  // Queues a task so short that even a member with work in hand may run it while it waits. It must
  // not rely on the member's number.
  void post_short(const Lock& /*lock*/, Task task) { enqueue(short_tasks_, std::move(task)); }

  // Queues a task that may wait for others, and so is only for an idle member.
  void post_blocking(const Lock& /*lock*/, Task task) { enqueue(blocking_tasks_, std::move(task)); }

  // Runs one task from post(), unlocked. Returns false if there is none.
  bool help(Lock& lock, unsigned member) { return run_one(lock, tasks_, member); }

  // Member 0 only. Runs `task` here and on up to `width` - 1 members as they fall idle, and returns
  // when all that began have ended. Some may never begin, so each must go on until no work is left.
  void run(unsigned width, const Task& task);

  // For any member, or any thread that is given the team. Calls work(0) to work(tasks - 1) here and
  // in short tasks, while the caller begins with first(). It throws a failure of one once all have
  // ended.
  void for_each(std::size_t tasks, const std::function<void(std::size_t)>& work,
                const std::function<void()>& first = {});

  // Waits for done(), running short tasks, and others whenever may_help(). Both are conditions as
  // Monitor::wait() takes them.
  template <typename Done, typename MayHelp>
  void wait(Lock& lock, unsigned member, Done done, MayHelp may_help) {
    for (throw_if_failed(); !done(); throw_if_failed()) {
      if ((may_help() && help(lock, member)) || run_one(lock, short_tasks_, member)) continue;
      monitor_.wait(lock, [&] {
        return failed_ || done() || !short_tasks_.empty() || (!tasks_.empty() && may_help());
      });
    }
  }
  template <typename Done>
  void help_until(Lock& lock, unsigned member, Done done) {
    wait(lock, member, done, [] { return true; });
  }
  template <typename Done>
  void wait(Lock& lock, Done done) {
    monitor_.wait(lock, [&] { return failed_ || done(); });
    throw_if_failed();
  }

  // For any member that has posted short tasks and needs the result of one.
  template <typename Done>
  void await_short(Done done) {
    Lock held = lock();
    wait(held, 0, done, [] { return false; });
  }

  // Rethrows the first exception that escaped a task. Long tasks call it now and then.
  void throw_if_failed() const {
    if (failed_.load(std::memory_order_acquire)) std::rethrow_exception(failure_);
  }

  // Ends every wait, and every later one, with `failure`, unless the team has failed already.
  void fail(std::exception_ptr failure);

  // Runs work that is no task, but that others may be waiting for.
  template <typename Action>
  auto guard(Action action) {
    try {
      return action();
    } catch (...) {
      fail(std::current_exception());
      throw;
    }
  }

  // Member 0 only. Joins the threads once they are idle, and starts no more.
  void join();

  // Abandons all tasks and joins the threads. The owner calls it before destroying what they use,
  // also after success: what a task has captured is destroyed only after it has given its result.
  void stop() noexcept;

 private:
  struct PoolGuard;

  void enqueue(std::deque<Task>& tasks, Task task);
  bool run_one(Lock& lock, std::deque<Task>& tasks, unsigned member);
  bool run_shared_task(Lock& lock, unsigned member);
  [[nodiscard]] std::size_t waiting_tasks() const;
  void start_workers();
  void start_in_pool(unsigned member);
  void work(unsigned member);
  void attempt(Lock& lock, const Task& task, unsigned member);
  void fail(const Lock& lock, std::exception_ptr failure);

  const unsigned size_;
  ThreadPool* const pool_;
  const std::shared_ptr<PoolGuard> pool_guard_;
  ChainMeter* const meter_;
  mutable Monitor monitor_;
  std::vector<std::thread> threads_;
  std::vector<unsigned> unstarted_;  // The numbers of members that have no thread.
  bool is_joining_ = false;
  unsigned busy_workers_ = 0;

  std::deque<Task> tasks_;
  std::deque<Task> short_tasks_;
  std::deque<Task> blocking_tasks_;
  const Task* shared_task_ = nullptr;  // That of run().
  unsigned shares_left_ = 0;           // How many members may still begin it.
  unsigned shares_running_ = 0;

  std::exception_ptr failure_;  // Written once, before failed_.
  std::atomic<bool> failed_ = false;
};

}  // namespace spillway
