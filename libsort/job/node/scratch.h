// A job's private directories on one node's own disks, with the distributed cache.
//
//   LOCAL/spillway-JOB-XXXXXX/   spills, which have no names; in each local directory
//     cache/  plugin/            in the first only, as are these:
//     maps/  shared/
//     worker-N/                  a worker's working directory, with links into the cache
#pragma once

#include <spillway/job_conf.h>

#include <filesystem>

namespace spillway::mapreduce {

// Destroying it removes them.
class NodeScratch {
 public:
  // Fills the cache. No other thread may be running.
  explicit NodeScratch(const JobConf& conf);

  // Points the configuration at this node's copies and directories.
  void localize(JobConf& conf) const;
  void store_split_points(std::string_view bytes);

  [[nodiscard]] std::filesystem::path path(std::string_view name) const {
    return roots_.paths[0] / name;
  }

  // Leaves it empty but for the links, and the copies of files that commands name.
  void prepare_working_directory(const std::filesystem::path& directory) const;

 private:
  struct Roots {
    Roots() = default;
    Roots(const Roots&) = delete;
    Roots& operator=(const Roots&) = delete;
    ~Roots();

    std::vector<std::filesystem::path> paths;
  };

  void fill_cache(const JobConf& conf);

  Roots roots_;
  std::map<std::filesystem::path, std::string> copies_;
  std::map<std::string, std::string> links_;
  std::map<std::string, std::string> settings_;
};

}  // namespace spillway::mapreduce
