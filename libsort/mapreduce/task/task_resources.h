// From a job's configuration to the engine's settings, and from the engine's figures back.
#pragma once

#include "libsort/engine/context.h"
#include "libsort/mapreduce/task/reporter.h"
#include "libsort/mapreduce/task/task_kind.h"

namespace spillway::mapreduce {

// The program and its libraries, and the buffers of one input, one output and one command.
constexpr std::size_t kTaskProcessBytes = 14 * kMiB;
constexpr std::uint64_t kUsualTaskBytes = 1024 * kMiB;

// The words of mapreduce.map.java.opts, or of whichever key stands in for it.
std::vector<std::string> java_options(const JobConf& conf, TaskKind kind);

// The memory of the whole process, if the job sets it.
std::optional<std::uint64_t> task_memory_bytes(const JobConf& conf, TaskKind kind);

// All but the memory.
Settings engine_settings(const JobConf& conf);

// Makes the local directories, as Hadoop does, and has merges tell the reporter that they move.
Context make_context(Plan plan, const JobConf& conf, Reporter& reporter);

// Adds the counters that both kinds of task have. `sort` may be empty.
TaskStats final_stats(JobConf conf, Reporter& reporter, Stats sort, double cpu_seconds_at_start);

}  // namespace spillway::mapreduce
