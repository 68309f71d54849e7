#include "libsort/mapreduce/job/node/announced_outputs.h"

#include <utility>

namespace spillway::mapreduce {

void AnnouncedOutputs::announce(std::size_t map, std::string location) {
  const std::lock_guard lock(mutex_);
  maps_.at(map).location = std::move(location);
  if (!std::exchange(maps_[map].is_awaited, false)) return;
  ready_.push_back(map);
  --awaited_ == 0 ? changed_.notify_all() : changed_.notify_one();
}

// A copier that gives a map back calls this again, so the others need not stay for that.
std::optional<std::size_t> AnnouncedOutputs::take() {
  std::unique_lock lock(mutex_);
  ++waiters_;
  changed_.wait(lock, [&] { return is_cancelled_ || !ready_.empty() || awaited_ == 0; });
  --waiters_;
  if (is_cancelled_ || ready_.empty()) return std::nullopt;
  const std::size_t map = ready_.front();
  ready_.pop_front();
  return map;
}

std::string AnnouncedOutputs::locate(std::size_t map) {
  const std::lock_guard lock(mutex_);
  return maps_[map].location;
}

bool AnnouncedOutputs::give_back(std::size_t map, const std::string& location) {
  std::unique_lock lock(mutex_);
  if (maps_[map].location != location) {
    ready_.push_back(map);
    return true;
  }
  maps_[map].is_awaited = true;
  ++awaited_;
  lock.unlock();
  report_loss_(map, location);
  return true;
}

void AnnouncedOutputs::cancel() {
  const std::lock_guard lock(mutex_);
  is_cancelled_ = true;
  changed_.notify_all();
}

}  // namespace spillway::mapreduce
