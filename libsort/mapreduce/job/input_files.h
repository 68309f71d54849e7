// From a job's input paths, which may be files, directories and patterns, to its files.
#pragma once

#include <spillway/task.h>

#include "libsort/mapreduce/task/input_version.h"

namespace spillway::mapreduce {

using InputVersions = std::map<std::string, InputVersion>;  // By path.

struct InputFiles {
  // Each whole, by its absolute path, in the order given and by name within that.
  std::vector<Split> files;
  InputVersions versions;
};

// Throws Error.
InputFiles list_input_files(const JobConf& conf);

}  // namespace spillway::mapreduce
