// Shell commands as mappers, combiners and reducers, under Hadoop Streaming's contract: records go
// in and come out as lines, and the standard error carries counters and status.
#pragma once

#include "libsort/io/child_process.h"
#include "libsort/task/task_scope.h"

namespace spillway::mapreduce {

// A key PREFIX + NAME puts the variable NAME in a command's environment.
constexpr std::string_view kCommandVariablePrefix = "spillway.cmdenv.";
Environment requested_variables(const JobConf& conf);

// Under both its names, with _ for all but letters and digits.
void export_setting(const JobConf& conf, const std::string& key, Environment& environment);

std::unique_ptr<Mapper> make_command_mapper(TaskScope& scope, const DataTypes& input,
                                            const DataTypes& output, bool keys_are_offsets);
std::unique_ptr<Reducer> make_command_reducer(TaskScope& scope, const DataTypes& input,
                                              const DataTypes& output);
std::unique_ptr<Reducer> make_command_combiner(TaskScope& scope, const DataTypes& types);

}  // namespace spillway::mapreduce
