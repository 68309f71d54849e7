// The variables that a job's configuration gives its tasks and their commands.
#pragma once

#include <spillway/job_conf.h>

#include "libsort/io/child_process.h"
#include "libsort/mapreduce/task/task_kind.h"

namespace spillway::mapreduce {

// A key PREFIX + NAME puts the variable NAME in a command's environment.
constexpr std::string_view kCommandVariablePrefix = "spillway.cmdenv.";
// Set in a job, whose tasks start with their configured_variables(). Adding them again would double
// the likes of PATH=$PATH:/opt/bin.
constexpr std::string_view kHasVariablesKey = "spillway.task.has.variables";

// Whether it names one variable, as mapreduce.map.env.NAME does.
bool is_variable_key(std::string_view key);

// Those of mapreduce.map.env and its kin, and over them those of Streaming's -cmdenv.
Environment configured_variables(const JobConf& conf, TaskKind kind, const Environment& inherited);

// Under both its names, with _ for all but letters and digits.
void export_setting(const JobConf& conf, const std::string& key, Environment& environment);

// All that a mapper, combiner or reducer command has.
Environment command_environment(const JobConf& conf);

}  // namespace spillway::mapreduce
