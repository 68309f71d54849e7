#include "libsort/mapreduce/job/cluster.h"

#include <unistd.h>

#include <cmath>
#include <csignal>

#include "libsort/base/errors.h"
#include "libsort/base/system_calls.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/wire.h"
#include "libsort/mapreduce/shuffle/protocol.h"

namespace spillway::mapreduce {
namespace {

using std::chrono::milliseconds;

constexpr double kMostFarewellSeconds = 120;

// Beside this program, else wherever PATH has it.
std::string find_program(const JobConf& conf) {
  if (conf.is_set("spillway.job.program")) return local_path(*conf.get("spillway.job.program"));
  const std::string beside = own_program().replace_filename("spillway-full");
  return access(beside.c_str(), X_OK) == 0 ? beside : "spillway-full";
}

Launch agent_launch(const NodeCommand& command, const std::string& program, const File& socket) {
  Launch launch{.words = command.prefix,
                .descriptors = {{STDIN_FILENO, socket.fd()}, {STDOUT_FILENO, socket.fd()}},
                .leads_session = true};
  launch.words.insert(launch.words.end(), {program, "--agent"});
  return launch;
}

}  // namespace

Cluster::Agent::Agent(const NodeCommand& command, const std::string& program,
                      std::pair<Channel, File> ends)
    : name(command.node),
      channel(std::move(ends.first)),
      process(agent_launch(command, program, ends.second)) {}

Cluster::Cluster(const JobConf& conf, Executor& executor)
    : conf_(conf),
      most_silent_seconds_(executor.is_remote()
                               ? conf.get_double("mapreduce.jobtracker.expire.trackers.interval") /
                                     1000
                               : INFINITY) {
  const std::string program = find_program(conf);
  for (const NodeCommand& command : executor.acquire_nodes()) {
    agents_.emplace_back(command, program, Channel::make_pair("the pipe to " + command.node));
  }
  broadcast(make_message("hello", kWireVersion, make_secret(), executor.is_remote()));
  broadcast(make_message("conf", conf));
}

Cluster::~Cluster() {
  for (Agent& agent : agents_) agent.channel.hang_up();
  const double most_seconds = std::min(kMostFarewellSeconds, most_silent_seconds_);
  for (const Stopwatch watch; watch.seconds() < most_seconds;) {
    std::vector<pollfd> events;
    for (Agent& agent : agents_) {
      while (agent.channel.receive()) {
      }
      if (!agent.is_lost) agent.channel.watch(events);
    }
    if (events.empty()) return;
    await_events(events, milliseconds(100));
  }
}

void Cluster::broadcast(const Message& message) {
  for (Agent& agent : agents_) {
    if (!agent.is_lost) agent.channel.send(message);
  }
}

void Cluster::poll(Listener& listener) {
  std::vector<pollfd> events;
  for (const Agent& agent : agents_) {
    if (!agent.is_lost) agent.channel.watch(events);
  }
  await_events(events, milliseconds(100));
  // Time for which this process was stopped is no agent's silence.
  const double seconds = std::min(std::exchange(since_poll_, {}).seconds(), 1.0);
  for (std::size_t node = 0; node < agents_.size(); ++node) {
    Agent& agent = agents_[node];
    if (agent.capacity) agent.silent_seconds += seconds;
    while (!agent.is_lost) {
      std::optional<Message> message = agent.channel.receive();
      if (!message) break;
      agent.silent_seconds = 0;
      hear(node, *message, listener);
    }
    if (agent.channel.has_ended())
      lose(node, "its agent has gone, or its allocation has ended", listener);
    if (agent.silent_seconds > most_silent_seconds_) lose(node, "it has fallen silent", listener);
  }
}

void Cluster::hear(std::size_t node, Message& message, Listener& listener) {
  if (message.is("broken")) return lose(node, message.take<std::string>(), listener);
  if (!message.is("ready")) return listener.receive(node, message);
  NodeCapacity capacity;
  message >> capacity.slots.map >> capacity.slots.reduce >> capacity.memory_bytes;
  if (conf_.get_int("mapred.task.maxpmem") > static_cast<std::int64_t>(capacity.memory_bytes)) {
    return lose(node,
                "its " + in_mebibytes(capacity.memory_bytes) +
                    " of memory admit no task; lower mapred.task.maxpmem",
                listener);
  }
  agents_[node].capacity = capacity;
  listener.node_is_ready(node, capacity);
}

void Cluster::lose(std::size_t node, const std::string& reason, Listener& listener) {
  Agent& agent = agents_[node];
  if (std::exchange(agent.is_lost, true)) return;
  agent.channel.hang_up();
  if (!agent.process.await(milliseconds(1000))) clean_up(kill(agent.process.id(), SIGTERM));
  listener.node_is_lost(node, reason);
}

std::size_t Cluster::live_nodes() const {
  return std::count_if(agents_.begin(), agents_.end(), std::not_fn(&Agent::is_lost));
}

std::map<std::size_t, NodeCapacity> Cluster::capacities() const {
  std::map<std::size_t, NodeCapacity> ready;
  for (std::size_t node = 0; node < agents_.size(); ++node) {
    if (agents_[node].capacity && !agents_[node].is_lost) ready[node] = *agents_[node].capacity;
  }
  return ready;
}

}  // namespace spillway::mapreduce
