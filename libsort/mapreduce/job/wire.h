// The conversation of a job. The driver runs an agent on each node, and agents run workers.
//
//   driver to agent   hello VERSION SECRET SERVES     conf CONF      points BYTES
//                     run ASSIGNMENT                  kill ATTEMPT   output MAP LOCATION
//                     stage PLAN
//   agent to driver   ready SLOTS SLOTS MEMORY        alive          broken REASON
//                     killed ATTEMPT                  failed ATTEMPT FAILURE
//   agent to worker   hello SECRET ENVIRONMENT, conf, stage, run and output
//   worker to agent   failed ATTEMPT FAILURE
//   worker to driver, through the agent
//                     progress ATTEMPT FRACTION       done ATTEMPT REPORT    lost MAP LOCATION
//
// Only a sort has several stages of maps and reduces. Each makes the agents end all that is left of
// the one before, and names the file that has its plan.
//
// The end of its input tells an agent or a worker to clean up and exit. So that is also what
// happens when the process above it dies.
#pragma once

#include <spillway/task.h>

#include "libsort/io/child_process.h"
#include "libsort/mapreduce/job/message.h"
#include "libsort/mapreduce/task/task_kind.h"

namespace spillway::mapreduce {

constexpr int kWireVersion = 3;

// The first task of every job. It cuts the splits and settles the types, and samples the keys for a
// total order. That takes user code, which runs nowhere but in workers.
struct JobPlan {
  std::vector<Split> splits;
  std::size_t reduces = 0;
  Types types;
  std::optional<std::string> split_points;  // A SequenceFile.
};

struct Assignment {
  std::string attempt;
  TaskKind kind = TaskKind::map;
  bool plans = false;  // Then it counts as a map.
  std::size_t task = 0;
  std::size_t peers = 0;  // The job's tasks of this kind, for each node.
  // The job's; for planning, how many can run at once.
  std::size_t maps = 0;
  std::size_t reduces = 0;
  std::string work_directory;
  std::vector<Split> splits;  // A map's one, or for planning all the files.
  std::string order;          // For a task of a stage with a plan, in place of those.

  // The agent adds these.
  std::string log_directory;
  std::string map_output;    // Empty if the task writes a part of the job's output.
  std::string map_location;  // As reduces find it.
  std::vector<std::pair<std::string, std::string>> settings;
  std::uint64_t node_memory_bytes = 0;
};

struct Report {
  Counters counters;
  Stats sort;  // Without its counters and stages.
  std::string map_location;
  std::string part;  // The file that it adds to the job's output, if any.
  std::uint64_t part_bytes = 0;
  JobPlan plan;
  std::string answer;  // To an order.
};

struct Failure {
  static Failure from(const std::exception& error);

  std::string reason;
  std::optional<ErrorCode> code;
  // The agent adds these.
  std::string last_words;
  std::string log_directory;
};

Message& operator<<(Message& message, const JobConf& conf);
Message& operator>>(Message& message, JobConf& conf);

template <typename Type>
concept Composite = std::same_as<Type, Assignment> || std::same_as<Type, Report> ||
    std::same_as<Type, Failure> || std::same_as<Type, Environment>;

template <Composite Type>
Message& operator<<(Message& message, const Type& value);
template <Composite Type>
Message& operator>>(Message& message, Type& value);

}  // namespace spillway::mapreduce
