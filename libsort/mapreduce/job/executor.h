// Says where a job's agents run, and how to start them there. That is all that differs between one
// machine and a cluster.
#pragma once

#include <spillway/job.h>

namespace spillway::mapreduce {

struct NodeCommand {
  std::string node;
  std::vector<std::string> prefix;  // Runs the words that follow it there.
};

// Destroying it gives the nodes back.
class Executor {
 public:
  virtual ~Executor() = default;
  // May wait for them. None if the job is cancelled meanwhile.
  virtual std::vector<NodeCommand> acquire_nodes() = 0;
  // Then map outputs move over HTTP, and a node can fall silent.
  [[nodiscard]] virtual bool is_remote() const = 0;
};

// The one that the job names, for so much input. Borrows the options.
std::unique_ptr<Executor> make_executor(const JobConf& conf, std::uint64_t input_bytes,
                                        const JobOptions& options);

inline bool is_cancelled(const JobOptions& options) { return options.cancel && *options.cancel; }

}  // namespace spillway::mapreduce
