// The threads that decode and encode columns.
#pragma once

// Arrow only declares its ThreadPool elsewhere, which clang-tidy takes for a slip for ours.
#include <arrow/util/thread_pool.h>

#include <algorithm>

#include "libsort/base/team.h"

namespace spillway::parquet_files {

class Workers {
 public:
  // The calling thread is one of them.
  explicit Workers(unsigned count) : team_(count) {}

  [[nodiscard]] unsigned count() const { return team_.size(); }

  // Calls work(0) to work(tasks - 1). It throws a failure of one once all threads have stopped.
  void for_each(std::size_t tasks, const std::function<void(std::size_t)>& work) {
    std::atomic<std::size_t> next = 0;
    const auto width = static_cast<unsigned>(std::clamp<std::size_t>(tasks, 1, count()));
    team_.run(width, [&](unsigned /*member*/) {
      for (std::size_t task = next++; task < tasks; task = next++) {
        team_.throw_if_failed();
        work(task);
      }
    });
  }

 private:
  Team team_;
};

}  // namespace spillway::parquet_files
