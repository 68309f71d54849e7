// The threads of one sort.
//
// A team of N is the calling thread, member 0, and up to N - 1 threads that start when there is
// first work for them. No member has a fixed role: one that would otherwise wait for a spill joins
// in it. So N threads keep N cores busy in every phase and never use more, and a team of one works
// by the same code. Further threads may join in as guests, under numbers from N up.
//
// The team's lock guards all state through which members coordinate. They meet once per batch of
// thousands of records, so one lock is enough, and every wait ends when any member fails.
#pragma once

#include <spillway/host.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace spillway {

class Team {
 public:
  using Lock = std::unique_lock<std::mutex>;
  using Task = std::function<void(unsigned member)>;

  static constexpr unsigned kMostMembers = 256;

  // Borrows `pool`. Without one it starts its own threads.
  explicit Team(unsigned size, ThreadPool* pool = nullptr);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() { stop(); }

  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] Lock lock() const { return Lock(mutex_); }

  // Call it after changing anything that a member may be waiting for.
  void notify() { changed_.notify_all(); }

  // Queues `task` for an idle member, or for one that helps while it waits.
  void post(const Lock& /*lock*/, Task task) { enqueue(posted_, std::move(task)); }

  // Queues a task so short that even a member with work in hand may run it while it waits.
  // Errands must not rely on the member's number.
  void post_errand(const Lock& /*lock*/, Task task) { enqueue(errands_, std::move(task)); }

  // Queues a task that may wait for others, and so is only for a member with nothing in hand.
  void post_chore(const Lock& /*lock*/, Task task) { enqueue(chores_, std::move(task)); }

  // Runs one posted task, unlocked. Returns false if there is none.
  bool help(Lock& lock, unsigned member) { return run_one(lock, posted_, member); }

  // Member 0 only. Runs `task` here and on up to `width` - 1 members as they fall idle, and returns
  // when all that began have ended. Some may never begin, so each must go on until no work is left.
  void run(unsigned width, const Task& task);

  // Waits for done(), running errands, and posted tasks whenever may_help(). Both are called under
  // the lock.
  template <typename Done, typename MayHelp>
  void wait(Lock& lock, unsigned member, Done done, MayHelp may_help) {
    for (throw_if_failed(); !done(); throw_if_failed()) {
      if (may_help() && help(lock, member)) continue;
      if (!run_one(lock, errands_, member)) changed_.wait(lock);
    }
  }
  template <typename Done>
  void help_until(Lock& lock, unsigned member, Done done) {
    wait(lock, member, done, [] { return true; });
  }
  template <typename Done>
  void wait(Lock& lock, Done done) {
    changed_.wait(lock, [&] { return failed_ || done(); });
    throw_if_failed();
  }

  // For any member that has posted errands and needs the result of one.
  template <typename Done>
  void await_errand(Done done) {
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

  // Member 0 only. Joins the threads once they are idle, and hires no more.
  void dismiss();

  // Abandons all tasks and joins the threads. The owner calls it before destroying what they use.
  void stop() noexcept;

 private:
  struct Door;

  void enqueue(std::deque<Task>& tasks, Task task);
  bool run_one(Lock& lock, std::deque<Task>& tasks, unsigned member);
  bool fill_vacancy(Lock& lock, unsigned member);
  void hire();
  void hire_from_pool(unsigned member);
  void work(unsigned member);
  void attempt(Lock& lock, const Task& task, unsigned member);
  void fail(const Lock& lock, std::exception_ptr failure);

  const unsigned size_;
  ThreadPool* const pool_;
  const std::shared_ptr<Door> door_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::thread> threads_;
  std::vector<unsigned> unhired_;  // The numbers of members that have no thread.
  bool is_dismissed_ = false;
  unsigned busy_ = 0;  // Hired members that are running a task.

  std::deque<Task> posted_;
  std::deque<Task> errands_;
  std::deque<Task> chores_;
  const Task* shared_task_ = nullptr;  // That of run().
  unsigned vacancies_ = 0;             // Members that may still join in it.
  unsigned running_ = 0;               // Members that have, and are not done.

  std::exception_ptr failure_;  // Written once, before failed_.
  std::atomic<bool> failed_ = false;
};

}  // namespace spillway
