// Lets a signal end an experiment at once, also in the middle of work that cannot be cancelled.
#pragma once

#include <atomic>
#include <future>
#include <thread>

namespace spillway::tune {

struct Interrupted : std::exception {};

// Returns what work() does, or throws Interrupted as soon as the flag is set. The work then goes on
// in the background, so all that it refers to must last until the process ends.
template <typename Work>
auto unless_interrupted(const std::atomic<bool>* interrupt, Work work) {
  if (interrupt == nullptr) return work();
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  std::thread worker(std::move(task));
  while (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready &&
         !*interrupt) {
  }
  if (*interrupt) {
    worker.detach();
    throw Interrupted();
  }
  worker.join();
  return result.get();
}

}  // namespace spillway::tune
