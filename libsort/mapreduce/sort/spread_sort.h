// Runs a sort, a join or a diff of files on the nodes of a job. docs/jobs.md describes it.
#pragma once

#include <spillway/job.h>

#include "libsort/query/job_formats.h"
#include "libsort/query/sort_request.h"

namespace spillway::mapreduce {

class SpreadSort {
 public:
  // `conf` names the executor, and may have any other key about nodes and attempts. Throws as
  // compile_request() does, and for what cannot be spread.
  SpreadSort(FileSortOptions options, JobConf conf);
  SpreadSort(const SpreadSort&) = delete;
  SpreadSort& operator=(const SpreadSort&) = delete;

  // Throws Error, with the code `cancelled` once `cancel` is set. The output is then as it was, and
  // no process and no file is left.
  JobResult run(const std::atomic<bool>& cancel);

 private:
  void set_up_job(JobResult& result, const std::string& directory) const;

  FileSortOptions options_;
  const JobConf conf_;
  const std::atomic<bool>* cancel_ = nullptr;
  JobFormats formats_;
  SortRequest request_;
};

}  // namespace spillway::mapreduce
