// Opens a split in the job's input format.
#pragma once

#include "libsort/mapreduce/task/task_scope.h"

namespace spillway::mapreduce {

constexpr std::string_view kInputFormatKey = "mapreduce.job.inputformat.class";

struct Input {
  std::unique_ptr<InputFormat> format;
  std::string name;  // The format's, with `auto` settled.
};

Input open_input(TaskScope& scope, const Split& split);

// Where the file can be cut for several tasks.
enum class Splitting { none, by_blocks, by_records };
Splitting splitting_of(const TaskScope& scope, const std::string& path);

}  // namespace spillway::mapreduce
