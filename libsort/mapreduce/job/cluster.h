// The driver's connections to its agents.
//
// srun exits with 0 when its node dies, and may hang for minutes first. So nothing rests on an exit
// status: a task is done when its worker says so, and a node is lost when its agent falls silent.
#pragma once

#include <deque>

#include "libsort/base/meter.h"
#include "libsort/io/child_process.h"
#include "libsort/mapreduce/job/channel.h"
#include "libsort/mapreduce/job/executor.h"
#include "libsort/mapreduce/job/scheduler.h"

namespace spillway::mapreduce {

// Destroying it ends the agents, and waits while they end their tasks and clean up.
class Cluster {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void node_is_ready(std::size_t node, const NodeCapacity& capacity) = 0;
    virtual void node_is_lost(std::size_t node, const std::string& reason) = 0;
    virtual void receive(std::size_t node, Message& message) = 0;
  };

  // Borrows the configuration.
  Cluster(const JobConf& conf, Executor& executor);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  void send(std::size_t node, const Message& message) { agents_[node].channel.send(message); }
  void broadcast(const Message& message);

  // Waits for a moment, and passes on what has happened.
  void poll(Listener& listener);

  [[nodiscard]] std::size_t live_nodes() const;
  [[nodiscard]] const std::string& name(std::size_t node) const { return agents_[node].name; }
  [[nodiscard]] bool was_ready(std::size_t node) const {
    return agents_[node].capacity.has_value();
  }
  // Of the nodes that are ready and not lost.
  [[nodiscard]] std::map<std::size_t, NodeCapacity> capacities() const;

 private:
  struct Agent {
    Agent(const NodeCommand& command, const std::string& program, std::pair<Channel, File> ends);

    const std::string name;
    Channel channel;
    ChildProcess process;
    std::optional<NodeCapacity> capacity;
    double silent_seconds = 0;
    bool is_lost = false;
  };

  void hear(std::size_t node, Message& message, Listener& listener);
  void lose(std::size_t node, const std::string& reason, Listener& listener);

  const JobConf& conf_;
  const double most_silent_seconds_;
  std::deque<Agent> agents_;
  Stopwatch since_poll_;
};

}  // namespace spillway::mapreduce
