// Under --emulate-disk, a job's map outputs wait for the disks of their node, as its spills do.
//
// The page cache would gather such a file's writes and reads, so each output and each fetch is one
// request.
#pragma once

#include <spillway/job_conf.h>

#include <deque>

#include "libsort/io/emulated_disk.h"

namespace spillway::mapreduce {

// Whether the task is a job's, and so shares its local directories with others.
inline bool shares_local_disks(const JobConf& conf) {
  return conf.is_set("mapreduce.job.local.dir");
}

// Thread-safe.
class EmulatedLocalDisks {
 public:
  explicit EmulatedLocalDisks(const JobConf& conf);

  // Returns at once unless `path` lies on such a disk.
  void await(std::string_view path, bool writes, std::uint64_t bytes);

 private:
  std::vector<std::string> directories_;
  std::deque<EmulatedDisk> disks_;
};

}  // namespace spillway::mapreduce
