#include "libsort/base/team.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace spillway {
namespace {

struct Stopped : std::exception {};

}  // namespace

void Team::post(const Lock& /*lock*/, Task task) {
  posted_.push_back(std::move(task));
  hire(posted_.size());
  notify();
}

void Team::post_errand(const Lock& /*lock*/, Task task) {
  errands_.push_back(std::move(task));
  hire(errands_.size());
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
  hire(width - 1);
  shared_task_ = &task;
  vacancies_ = width - 1;
  notify();
  attempt(held, task, 0);
  vacancies_ = 0;
  changed_.wait(held, [&] { return running_ == 0; });
  throw_if_failed();
}

void Team::stop() noexcept {
  {
    const Lock held = lock();
    fail(std::make_exception_ptr(Stopped()));
  }
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
  posted_.clear();
  errands_.clear();
}

void Team::hire(std::size_t wanted) {
  try {
    while (!failed_ && threads_.size() < std::min<std::size_t>(wanted, size_ - 1)) {
      threads_.emplace_back(&Team::work, this, static_cast<unsigned>(threads_.size() + 1));
    }
  } catch (const std::system_error&) {
    // The system refuses more threads. The members there are can do all the work.
  }
}

void Team::work(unsigned member) {
  Lock held = lock();
  while (!failed_) {
    if (help(held, member)) continue;
    if (vacancies_ == 0) {
      if (!run_one(held, errands_, member)) changed_.wait(held);
      continue;
    }
    --vacancies_;
    ++running_;
    attempt(held, *shared_task_, member);
    --running_;
    notify();
  }
}

void Team::attempt(Lock& lock, const Task& task, unsigned member) {
  lock.unlock();
  try {
    task(member);
    lock.lock();
  } catch (...) {
    lock.lock();
    fail(std::current_exception());
  }
}

void Team::fail(std::exception_ptr failure) {
  if (failed_) return;
  failure_ = std::move(failure);
  failed_.store(true, std::memory_order_release);
  notify();
}

}  // namespace spillway
