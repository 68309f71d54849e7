// A job's private directories on one node's own disks, with the distributed cache.
//
//   LOCAL/spillway-JOB-XXXXXX/   in each local directory, for spills, which have no names
//     maps/                      map outputs
//     cache/  plugin/  shared/   in one of them, the home
//     worker-N/                  a worker's working directory, with links into the cache
//
// Each named thing goes to the disk that has the most room at the time.
#pragma once

#include <spillway/job_conf.h>

#include <filesystem>
#include <functional>

#include "libsort/mapreduce/job/node/local_disks.h"

namespace spillway::mapreduce {

// Destroying it removes them.
class NodeScratch {
 public:
  // Fills the cache. No other thread may be running.
  explicit NodeScratch(const JobConf& conf);

  // Points the configuration at this node's copies and directories.
  void localize(JobConf& conf) const;
  void store_split_points(std::string_view bytes);

  [[nodiscard]] LocalDisks& disks() { return disks_; }
  // A directory that the job's tasks on this node share.
  [[nodiscard]] std::filesystem::path shared() const { return home_ / "shared"; }

  // Leaves it empty but for the links, and the copies of files that commands name.
  void prepare_working_directory(const std::filesystem::path& directory) const;

 private:
  // Calls `fill` with the root of one disk after another, until one has the room.
  void on_a_disk_with_room(const std::function<void(const std::filesystem::path&)>& fill);
  void set_up_home(const JobConf& conf);
  void fill_cache(const JobConf& conf);

  LocalDisks disks_;
  std::filesystem::path home_;
  std::map<std::filesystem::path, std::string> copies_;
  std::map<std::string, std::string> links_;
  std::map<std::string, std::string> settings_;
};

}  // namespace spillway::mapreduce
