// The two processes that a job runs on a node. Each takes over its whole process: its signals, its
// standard streams and its current directory. Both return the exit status.
#pragma once

#include "libsort/mapreduce/job/wire.h"
#include "libsort/mapreduce/task/reporter.h"

namespace spillway::mapreduce {

// Runs the tasks of the stages that come with a plan, one at a time.
class PlannedTasks {
 public:
  struct Attempt {
    const std::string& plan_path;
    const JobConf& conf;
    const Assignment& assignment;
    std::string_view secret;
    MapOutputs& outputs;
    Reporter& reporter;
  };

  virtual ~PlannedTasks() = default;
  virtual Report run(const Attempt& attempt) = 0;
};

// `spillway-full --agent`. Talks to the driver on its standard input and output.
int run_agent();

// `spillway-full --worker`. Talks to its agent on this descriptor.
constexpr int kWorkerDescriptor = 3;
int run_worker(PlannedTasks& planned);

}  // namespace spillway::mapreduce
