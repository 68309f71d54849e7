#include "libsort/base/team.h"

#include <algorithm>
#include <condition_variable>
#include <shared_mutex>
#include <utility>

#include "libsort/base/at_exit.h"

namespace spillway {
namespace {

struct Stopped : std::exception {};

}  // namespace

// A pool may run a task after the team is gone, so its tasks look at this first.
struct Team::PoolGuard {
  std::shared_mutex mutex;  // Shared by those that are working.
  bool team_exists = true;
  std::atomic<std::thread::id> submitter;
};

Team::Team(unsigned size, ThreadPool* pool, ChainMeter* meter)
    : size_(size),
      pool_(pool),
      pool_guard_(pool ? std::make_shared<PoolGuard>() : nullptr),
      meter_(meter),
      monitor_(meter) {
  for (unsigned member = size - 1; member > 0; --member) unstarted_.push_back(member);
}

void Team::enqueue(std::deque<Task>& tasks, Task task) {
  tasks.push_back(std::move(task));
  start_workers();
}

bool Team::run_one(Lock& lock, std::deque<Task>& tasks, unsigned member) {
  if (tasks.empty() || failed_) return false;
  const Task task = std::move(tasks.front());
  tasks.pop_front();
  attempt(lock, task, member);
  return true;
}

void Team::for_each(std::size_t tasks, const std::function<void(std::size_t)>& work,
                    const std::function<void()>& first) {
  // A helper may begin after this has returned. It then finds no task, and so leaves `work` alone.
  struct Shared {
    std::mutex mutex;
    std::condition_variable ended;
    std::size_t next = 0;
    std::size_t running = 0;
    std::exception_ptr failure;

    void attempt(std::unique_lock<std::mutex>& lock, const std::function<void()>& action) {
      ++running;
      lock.unlock();
      std::exception_ptr thrown;
      try {
        action();
      } catch (...) {
        thrown = std::current_exception();
      }
      lock.lock();
      if (!failure) failure = std::move(thrown);
      thrown = nullptr;
      if (--running == 0) ended.notify_all();
    }
  };
  const auto shared = std::make_shared<Shared>();
  const auto take_tasks = [shared, tasks, &work](std::unique_lock<std::mutex>& lock) {
    while (shared->next < tasks) {
      const std::size_t task = shared->next++;
      if (!shared->failure) shared->attempt(lock, [&] { work(task); });
    }
  };
  std::unique_lock held(shared->mutex);
  shared->attempt(held, [&] {
    for (std::size_t helper = 1; helper < std::min<std::size_t>(tasks + (first ? 1 : 0), size_);
         ++helper) {
      post_short(lock(), [shared, take_tasks](unsigned /*member*/) {
        std::unique_lock its_lock(shared->mutex);
        take_tasks(its_lock);
      });
    }
    if (first) first();
  });
  take_tasks(held);
  shared->ended.wait(held, [&] { return shared->running == 0; });
  if (shared->failure) std::rethrow_exception(std::exchange(shared->failure, nullptr));
}

void Team::run(unsigned width, const Task& task) {
  Lock held = lock();
  throw_if_failed();
  shared_task_ = &task;
  shares_left_ = width - 1;
  start_workers();
  attempt(held, task, 0);
  shares_left_ = 0;
  monitor_.wait(held, [&] { return shares_running_ == 0; });
  throw_if_failed();
}

void Team::fail(std::exception_ptr failure) {
  const Lock held = lock();
  fail(held, std::move(failure));
}

void Team::fail(const Lock& /*lock*/, std::exception_ptr failure) {
  if (failed_) return;
  failure_ = std::move(failure);
  failed_.store(true, std::memory_order_release);
}

void Team::join() {
  {
    const Lock held = lock();
    is_joining_ = true;
  }
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void Team::stop() noexcept {
  fail(std::make_exception_ptr(Stopped()));
  join();
  if (pool_guard_) {
    const std::lock_guard closing(pool_guard_->mutex);
    pool_guard_->team_exists = false;
  }
  const Lock held = lock();
  for (std::deque<Task>* tasks : {&tasks_, &short_tasks_, &blocking_tasks_}) tasks->clear();
}

std::size_t Team::waiting_tasks() const {
  return tasks_.size() + short_tasks_.size() + blocking_tasks_.size() + shares_left_;
}

void Team::start_workers() {
  const std::size_t wanted = std::min<std::size_t>(busy_workers_ + waiting_tasks(), size_ - 1);
  try {
    for (; !failed_ && !is_joining_ && size_ - 1 - unstarted_.size() < wanted;
         unstarted_.pop_back()) {
      if (pool_ != nullptr) {
        start_in_pool(unstarted_.back());
      } else {
        threads_.emplace_back(&Team::work, this, unstarted_.back());
      }
    }
  } catch (const std::exception&) {
    // The system or the pool refuses more threads. The members there are can do all the work.
  }
}

void Team::start_in_pool(unsigned member) {
  pool_guard_->submitter = std::this_thread::get_id();
  const AtExit submitted([&] { pool_guard_->submitter = std::thread::id(); });
  pool_->submit([this, member, guard = pool_guard_] {
    // A pool that runs it within submit() has no thread to spare, and this one holds the lock.
    if (guard->submitter == std::this_thread::get_id()) return;
    const std::shared_lock working(guard->mutex);
    if (guard->team_exists) work(member);
  });
}

// A pool's thread goes back to the pool where one of ours would wait.
void Team::work(unsigned member) {
  Lock held = lock();
  while (!failed_) {
    ++busy_workers_;
    const bool worked = help(held, member) || run_shared_task(held, member) ||
                        run_one(held, short_tasks_, member) ||
                        run_one(held, blocking_tasks_, member);
    --busy_workers_;
    if (worked) continue;
    if (pool_ != nullptr || is_joining_) return unstarted_.push_back(member);
    monitor_.wait(held, [&] { return failed_ || is_joining_ || waiting_tasks() > 0; });
  }
}

bool Team::run_shared_task(Lock& lock, unsigned member) {
  if (shares_left_ == 0) return false;
  --shares_left_;
  ++shares_running_;
  attempt(lock, *shared_task_, member);
  --shares_running_;
  return true;
}

void Team::attempt(Lock& lock, const Task& task, unsigned member) {
  lock.unlock();
  try {
    {
      const ChainMeter::Task timed(meter_);
      task(member);
    }
    lock.lock();
  } catch (...) {
    lock.lock();
    fail(lock, std::current_exception());
  }
}

}  // namespace spillway
