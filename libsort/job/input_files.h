// From a job's input paths, which may be files, directories and patterns, to its files.
#pragma once

#include <spillway/task.h>

namespace spillway::mapreduce {

// Each whole, by its absolute path, in the order given and by name within that. Throws Error.
std::vector<Split> list_input_files(const JobConf& conf);

}  // namespace spillway::mapreduce
