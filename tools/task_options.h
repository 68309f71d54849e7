// The options that map, reduce and job share. Each is short for a -D.
#pragma once

#include <spillway/task.h>

#include "tools/stats/run_files.h"

namespace spillway::cli {

std::span<const Option> map_code_options();
std::span<const Option> reduce_code_options();
std::span<const Option> shared_code_options();
std::span<const Option> task_resource_options();

extern const std::string_view kUserCodeNotes;

struct TaskArguments {
  mapreduce::JobConf conf;
  RunPaths run_paths;
  std::vector<Argument> others;  // The command's own options, and its operands.

  // The value of an option that may be given once.
  [[nodiscard]] std::optional<std::string> value(std::string_view name) const;
  [[nodiscard]] std::string required(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> operands() const;
};

// Reads the site files first, and reports warnings.
TaskArguments take_task_arguments(const std::vector<Argument>& arguments,
                                  const Invocation& invocation);

// Sends the task's log to the standard error.
mapreduce::TaskOptions logging_to_standard_error();

}  // namespace spillway::cli
