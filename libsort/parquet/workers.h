// The threads that decode, sort and encode.
#pragma once

// Arrow only declares its ThreadPool elsewhere, which clang-tidy takes for a slip for ours.
#include <arrow/util/thread_pool.h>

#include <algorithm>

#include "libsort/base/team.h"

namespace spillway::parquet_files {

// The sorter takes them as its pool, so that a sort has no more threads than it was given.
class Workers final : public ThreadPool {
 public:
  // The calling thread is one of them. Borrows the pool, which may be null.
  Workers(unsigned count, ThreadPool* pool) : team_(count, pool) {}

  [[nodiscard]] unsigned count() const { return team_.size(); }
  [[nodiscard]] Team& team() { return team_; }

  void submit(std::function<void()> task) override {
    team_.post(team_.lock(), [task = std::move(task)](unsigned /*member*/) { task(); });
  }

 private:
  Team team_;
};

}  // namespace spillway::parquet_files
