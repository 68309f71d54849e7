#include "libsort/base/team.h"

#include <algorithm>
#include <shared_mutex>
#include <utility>

#include "libsort/base/at_exit.h"

namespace spillway {
namespace {

struct Stopped : std::exception {};

}  // namespace

// A pool may run a task after the team is gone, so its tasks come in through this.
struct Team::Door {
  std::shared_mutex mutex;  // Shared by those who are inside.
  bool is_open = true;
  std::atomic<std::thread::id> submitter;
};

Team::Team(unsigned size, ThreadPool* pool)
    : size_(size), pool_(pool), door_(pool ? std::make_shared<Door>() : nullptr) {
  for (unsigned member = size - 1; member > 0; --member) unhired_.push_back(member);
}

void Team::enqueue(std::deque<Task>& tasks, Task task) {
  tasks.push_back(std::move(task));
  hire();
  notify();
}

bool Team::run_one(Lock& lock, std::deque<Task>& tasks, unsigned member) {
  if (tasks.empty() || failed_) return false;
  const Task task = std::move(tasks.front());
  tasks.pop_front();
  attempt(lock, task, member);
  return true;
}

void Team::run(unsigned width, const Task& task) {
  Lock held = lock();
  throw_if_failed();
  shared_task_ = &task;
  vacancies_ = width - 1;
  hire();
  notify();
  attempt(held, task, 0);
  vacancies_ = 0;
  changed_.wait(held, [&] { return running_ == 0; });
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
  notify();
}

void Team::dismiss() {
  {
    const Lock held = lock();
    is_dismissed_ = true;
    notify();
  }
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void Team::stop() noexcept {
  fail(std::make_exception_ptr(Stopped()));
  dismiss();
  if (door_) {
    const std::lock_guard closing(door_->mutex);
    door_->is_open = false;
  }
  const Lock held = lock();
  for (std::deque<Task>* tasks : {&posted_, &errands_, &chores_}) tasks->clear();
}

void Team::hire() {
  const std::size_t wanted = busy_ + posted_.size() + errands_.size() + chores_.size() + vacancies_;
  try {
    for (; !failed_ && !is_dismissed_ && !unhired_.empty() && size_ - 1 - unhired_.size() < wanted;
         unhired_.pop_back()) {
      if (pool_ != nullptr) {
        hire_from_pool(unhired_.back());
      } else {
        threads_.emplace_back(&Team::work, this, unhired_.back());
      }
    }
  } catch (const std::exception&) {
    // The system or the pool refuses more threads. The members there are can do all the work.
  }
}

void Team::hire_from_pool(unsigned member) {
  door_->submitter = std::this_thread::get_id();
  const AtExit submitted([&] { door_->submitter = std::thread::id(); });
  pool_->submit([this, member, door = door_] {
    // A pool that runs it within submit() has no thread to spare, and this one holds the lock.
    if (door->submitter == std::this_thread::get_id()) return;
    const std::shared_lock inside(door->mutex);
    if (door->is_open) work(member);
  });
}

// A pool's thread goes back to the pool where one of ours would wait.
void Team::work(unsigned member) {
  Lock held = lock();
  while (!failed_) {
    ++busy_;
    const bool worked = help(held, member) || fill_vacancy(held, member) ||
                        run_one(held, errands_, member) || run_one(held, chores_, member);
    --busy_;
    if (worked) continue;
    if (pool_ != nullptr || is_dismissed_) return unhired_.push_back(member);
    changed_.wait(held);
  }
}

bool Team::fill_vacancy(Lock& lock, unsigned member) {
  if (vacancies_ == 0) return false;
  --vacancies_;
  ++running_;
  attempt(lock, *shared_task_, member);
  --running_;
  notify();
  return true;
}

void Team::attempt(Lock& lock, const Task& task, unsigned member) {
  lock.unlock();
  try {
    task(member);
    lock.lock();
  } catch (...) {
    lock.lock();
    fail(lock, std::current_exception());
  }
}

}  // namespace spillway
