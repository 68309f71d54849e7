// Shell commands as mappers, combiners and reducers, under Hadoop Streaming's contract: records go
// in and come out as lines, and the standard error carries counters and status.
#pragma once

#include "libsort/mapreduce/task/task_scope.h"

namespace spillway::mapreduce {

// `command` for sh, such that a program that it names is a cached file of that name in `directory`
// before it is one on PATH.
std::string prefer_cached_programs(const JobConf& conf, const std::string& command,
                                   const std::string& directory);

std::unique_ptr<Mapper> make_command_mapper(TaskScope& scope, const DataTypes& input,
                                            const DataTypes& output, bool keys_are_offsets);
std::unique_ptr<Reducer> make_command_reducer(TaskScope& scope, const DataTypes& input,
                                              const DataTypes& output);
std::unique_ptr<Reducer> make_command_combiner(TaskScope& scope, const DataTypes& types);

}  // namespace spillway::mapreduce
