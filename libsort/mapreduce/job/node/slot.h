// A worker as its agent sees it: its process, its working directory, and the attempt that it runs.
//
//   idle --start()--> running --done--> idle, or retired after its last attempt
//                        |--failed, crashed, silent or too large--> debug script --> retired
//                        '--kill(), or its disk is full and another is not--> retired
#pragma once

#include "libsort/base/meter.h"
#include "libsort/mapreduce/job/channel.h"
#include "libsort/mapreduce/job/node/process_tree.h"
#include "libsort/mapreduce/job/node/scratch.h"
#include "libsort/mapreduce/job/node/task_setting.h"

namespace spillway::mapreduce {

// What the slots of one node share.
struct NodeState {
  JobConf conf;
  std::string secret;
  std::optional<NodeScratch> scratch;
  Channel driver;
  std::optional<Message> stage;
};

// Destroying it kills all that is left of its processes, and removes its directory.
class Slot {
 public:
  Slot(NodeState& node, std::filesystem::path directory)
      : node_(node), directory_(std::move(directory)) {}
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot();

  [[nodiscard]] bool can_take(const Assignment& assignment) const;
  [[nodiscard]] bool is_running(TaskKind kind) const {
    return state_ == State::running && attempt_.kind == kind;
  }
  [[nodiscard]] bool is_idle() const { return state_ == State::idle; }
  [[nodiscard]] bool is_retired() const { return state_ == State::retired; }
  [[nodiscard]] bool owns(pid_t child) const;

  // However these turn out, the driver is told of the attempt's end exactly once.
  void start(Assignment assignment);
  void kill(const std::string& attempt);

  // After the node's has changed.
  void begin_stage();
  void send(const Message& message);
  void watch(std::vector<pollfd>& events) const;
  // Acts on what the worker has said, and on the passing of time.
  void poll();
  void check_memory(const std::vector<ProcessInfo>& processes, std::uint64_t most_bytes);

 private:
  enum class State { idle, running, debugging, leaving, retired };

  Launch launch_for(std::vector<std::string> words) const;
  void start_worker();
  void hear(Message& message);
  void end_processes();
  void withdraw();
  void fail_unless_room_elsewhere(Failure failure, const std::filesystem::path& written);
  void fail(Failure failure);
  void start_debug_script();
  void report_failure();

  NodeState& node_;
  const std::filesystem::path directory_;
  State state_ = State::idle;
  std::int64_t attempts_ = 0;
  Assignment attempt_;
  Failure failure_;
  Stopwatch silence_;
  std::optional<Channel> worker_;
  std::optional<ChildProcess> process_;  // The worker, and then the debug script.
};

}  // namespace spillway::mapreduce
