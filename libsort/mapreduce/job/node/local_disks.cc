#include "libsort/mapreduce/job/node/local_disks.h"

#include <algorithm>

#include "libsort/base/errors.h"
#include "libsort/io/directories.h"
#include "libsort/io/temp_directories.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/task/task_resources.h"

namespace spillway::mapreduce {

LocalDisks::Disks::~Disks() {
  for (const Disk& disk : *this) remove_tree(disk.root);
}

LocalDisks::LocalDisks(const JobConf& conf) {
  Settings settings = engine_settings(conf);
  pair_disks_with_directories(settings, default_temp_directory());
  const std::vector<std::string>& directories = settings.temp_directories;
  for (const std::string& directory : directories) {
    try {
      add(directory, conf.get(kJobIdKey).value_or(""));
      if (!settings.emulated_disks.empty())
        disks_.back().model = settings.emulated_disks[&directory - directories.data()];
    } catch (const Error& error) {
      const bool is_last_hope = disks_.empty() && &directory == &directories.back();
      if (error.code() != ErrorCode::no_space || is_last_hope) throw;
    }
  }
}

void LocalDisks::add(const std::string& directory, const std::string& job) {
  make_directories(directory);
  std::string made = local_path(directory) + "/spillway-" + job + "-XXXXXX";
  if (mkdtemp(made.data()) == nullptr) {
    throw path_failure("cannot make a directory in", directory, errno);
  }
  disks_.push_back({made});
  try {
    make_directories(maps(size() - 1));
  } catch (const Error&) {
    remove_tree(made);
    disks_.pop_back();
    throw;
  }
}

std::size_t LocalDisks::roomiest() const {
  if (size() == 1) return 0;
  std::vector<std::pair<bool, std::uint64_t>> ranks;
  ranks.reserve(size());
  ++turn_;
  for (const Disk& disk : disks_) {
    ranks.emplace_back(!disk.was_full, disk.model.empty()
                                           ? free_space_bytes({disk.root.string()}).value_or(0)
                                           : (turn_ + ranks.size()) % size());
  }
  return std::max_element(ranks.begin(), ranks.end()) - ranks.begin();
}

bool LocalDisks::note_full(const std::filesystem::path& path) {
  const auto holder = std::find_if(disks_.begin(), disks_.end(), [&](const Disk& disk) {
    return path.native().starts_with(disk.root.native());
  });
  if (holder == disks_.end()) return false;
  holder->was_full = true;
  return !disks_[roomiest()].was_full;
}

}  // namespace spillway::mapreduce
