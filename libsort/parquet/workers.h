// The threads that decode and encode columns.
#pragma once

#include <arrow/util/thread_pool.h>

#include <atomic>
#include <functional>

#include "libsort/parquet/arrow_calls.h"

namespace spillway::parquet_files {

class Workers {
 public:
  // The calling thread is one of them.
  explicit Workers(unsigned count)
      : count_(count), pool_(checked(arrow::internal::ThreadPool::Make(static_cast<int>(count)))) {}

  [[nodiscard]] unsigned count() const { return count_; }

  // Calls work(0) to work(tasks - 1). It throws a failure of one once all threads have stopped.
  void for_each(std::size_t tasks, const std::function<void(std::size_t)>& work) {
    std::atomic<std::size_t> next = 0;
    std::vector<std::exception_ptr> failures(std::min<std::size_t>(count_, tasks));
    const auto run = [&](std::size_t thread) {
      try {
        for (std::size_t task = next++; task < tasks; task = next++) work(task);
      } catch (...) {
        failures[thread] = std::current_exception();
        next = tasks;
      }
    };
    arrow::Status started;
    for (std::size_t thread = 1; thread < failures.size(); ++thread)
      started &= pool_->Spawn([&run, thread] { run(thread); });
    run(0);
    pool_->WaitForIdle();
    check(started);
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
  }

 private:
  const unsigned count_;
  const std::shared_ptr<arrow::internal::ThreadPool> pool_;
};

}  // namespace spillway::parquet_files
