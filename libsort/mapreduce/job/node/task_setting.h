// What one attempt sees: its configuration and its environment.
#pragma once

#include "libsort/io/child_process.h"
#include "libsort/mapreduce/job/wire.h"

namespace spillway::mapreduce {

JobConf task_conf(JobConf job, const Assignment& assignment);

// The variables that the task has besides those it inherits.
Environment task_variables(const JobConf& task, TaskKind kind, const std::string& working_directory,
                           const Environment& inherited);

}  // namespace spillway::mapreduce
