// For the programs that can run jobs: a sort under --executor, and the processes on its nodes.
#pragma once

#include <spillway/job.h>
#include <spillway/sort_files.h>

#include "tools/cli/command.h"

namespace spillway::cli {

// It cleans up before a signal ends the process.
mapreduce::JobResult spread_sort(const FileSortOptions& options, const mapreduce::JobConf& conf);

// If a job has started this process as an agent or a worker: runs that, and returns the exit
// status.
std::optional<int> run_for_job(std::span<char* const> argv, const Parts& parts);

}  // namespace spillway::cli
