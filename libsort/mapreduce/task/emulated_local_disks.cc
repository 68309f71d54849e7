#include "libsort/mapreduce/task/emulated_local_disks.h"

#include <thread>

#include "libsort/mapreduce/task/task_resources.h"

namespace spillway::mapreduce {

EmulatedLocalDisks::EmulatedLocalDisks(const JobConf& conf) {
  if (!shares_local_disks(conf)) return;
  Settings settings = engine_settings(conf);
  if (settings.emulated_disks.empty() || settings.temp_directories.empty()) return;
  pair_disks_with_directories(settings, "");
  directories_ = settings.temp_directories;
  for (const std::string& directory : directories_)
    disks_.emplace_back(DiskModel::parse(settings.emulated_disks[disks_.size()]),
                        shared_disk_path(directory));
}

void EmulatedLocalDisks::await(std::string_view path, bool writes, std::uint64_t bytes) {
  for (std::size_t i = 0; i < disks_.size(); ++i) {
    if (path.starts_with(directories_[i]))
      std::this_thread::sleep_until(disks_[i].book({.writes = writes, .size = bytes}));
  }
}

}  // namespace spillway::mapreduce
