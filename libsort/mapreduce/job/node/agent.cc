// Looks after one node for one job: its scratch space, its shuffle servers and its workers.
// It is one thread but for the servers', and never blocks while tasks run.

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <list>

#include "libsort/base/machine.h"
#include "libsort/base/system_calls.h"
#include "libsort/base/text.h"
#include "libsort/io/directories.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/node/node_main.h"
#include "libsort/mapreduce/job/node/slot.h"
#include "libsort/mapreduce/shuffle/protocol.h"
#include "libsort/mapreduce/task/task_resources.h"

namespace spillway::mapreduce {
namespace {

constexpr double kHeartbeatSeconds = 0.5;
constexpr double kMemoryCheckSeconds = 0.1;
constexpr double kReapSeconds = 5;

volatile std::sig_atomic_t is_told_to_stop = 0;

std::optional<std::uint64_t> slurm_number(const char* name) {
  const char* const value = std::getenv(name);
  std::string_view digits = value ? value : "";
  const std::optional<std::uint64_t> number = take_count(digits);
  return number > 0U ? number : std::nullopt;
}

// Slurm need not enforce what it has granted, so its word counts beside the kernel's.
NodeResources find_resources(const JobConf& conf, bool is_remote) {
  const Machine machine;
  NodeResources found{machine.cores(), machine.total_memory_bytes()};
  if (is_remote) {
    found.cores = slurm_number("SLURM_CPUS_ON_NODE").value_or(found.cores);
    const std::uint64_t granted_mib =
        slurm_number("SLURM_MEM_PER_NODE")
            .value_or(slurm_number("SLURM_MEM_PER_CPU").value_or(0) * found.cores);
    if (granted_mib > 0) found.memory_bytes = std::min(found.memory_bytes, granted_mib * kMiB);
  }
  return with_stated_memory(conf, found);
}

std::string host_name() {
  std::array<char, 256> name{};
  check_call(gethostname(name.data(), name.size() - 1), "cannot find this machine's name");
  return name.data();
}

class Agent {
 public:
  Agent() = default;
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent() {
    slots_.clear();
    kill_tree(getpid());  // This process adopts all that its tasks leave behind.
  }

  void run() {
    while (!node_.driver.has_ended() && is_told_to_stop == 0) {
      std::vector<pollfd> events;
      node_.driver.watch(events);
      for (const Slot& slot : slots_) slot.watch(events);
      await_events(events, std::chrono::milliseconds(50));
      for (Slot& slot : slots_) slot.poll();
      while (std::optional<Message> message = node_.driver.receive()) obey(*message);
      if (node_.scratch) keep_house();
    }
  }

  Channel& driver() { return node_.driver; }

 private:
  void obey(Message& message) {
    if (message.is("hello")) {
      if (message.take<int>() != kWireVersion) {
        throw Error(ErrorCode::invalid_argument,
                    "its spillway-full is of another version than the job's");
      }
      message >> node_.secret >> is_remote_;
    } else if (message.is("conf")) {
      message >> node_.conf;
      if (!node_.scratch) set_up();
      node_.scratch->localize(node_.conf);
    } else if (message.is("points")) {
      node_.scratch->store_split_points(message.take<std::string>());
    } else if (message.is("stage")) {
      begin_stage(message);
    } else if (message.is("run")) {
      start(message.take<Assignment>());
    } else if (message.is("kill")) {
      const auto attempt = message.take<std::string>();
      for (Slot& slot : slots_) slot.kill(attempt);
    } else if (message.is("output")) {
      for (Slot& slot : slots_) {
        if (slot.is_running(TaskKind::reduce)) slot.send(message);
      }
      outputs_.push_back(message);
    }
  }

  void set_up() {
    const JobConf& conf = node_.conf;
    check_locale(conf);
    if (const std::optional<std::string> shared = conf.get(kSharedKey);
        shared && !is_directory(*shared)) {
      throw Error(ErrorCode::invalid_argument,
                  "it does not see " + in_quotes(*shared) +
                      "; put the output on a file system that all nodes share");
    }
    const LocalDisks& disks = node_.scratch.emplace(conf).disks();
    JobConf local = conf;
    node_.scratch->localize(local);
    for (std::size_t disk = 0; is_remote_ && disk < disks.size(); ++disk) {
      servers_.emplace_back(local, ShuffleServerOptions{disks.maps(disk), node_.secret, "0.0.0.0"});
    }
    resources_ = find_resources(conf, is_remote_);
    node_.driver.send(make_message("ready", slots_of_node(conf, TaskKind::map, resources_.cores),
                                   slots_of_node(conf, TaskKind::reduce, resources_.cores),
                                   resources_.memory_bytes));
  }

  void begin_stage(const Message& message) {
    node_.stage = message;
    for (Slot& slot : slots_) slot.begin_stage();
    outputs_.clear();
    const LocalDisks& disks = node_.scratch->disks();
    for (std::size_t disk = 0; disk < disks.size(); ++disk) {
      for (const std::string& name : list_directory(disks.maps(disk)))
        remove_tree(disks.maps(disk) / name);
    }
  }

  void start(Assignment assignment) {
    const JobConf& conf = node_.conf;
    const std::string job = conf.get(kJobIdKey).value_or("");
    assignment.log_directory =
        conf.get(kLogsKey).value_or("") + "/userlogs/" + job + "/" + assignment.attempt;
    if (assignment.plans) assignment.work_directory = node_.scratch->shared();
    const LocalDisks& disks = node_.scratch->disks();
    const std::size_t disk = disks.roomiest();
    if (assignment.kind == TaskKind::map && !assignment.plans &&
        conf.get_int("mapreduce.job.reduces") > 0) {
      assignment.map_output = disks.maps(disk) / assignment.attempt;
      assignment.map_location =
          is_remote_
              ? ShuffleUrl{host_name(), servers_[disk].port(), job, {assignment.attempt}}.text()
              : assignment.map_output;
    }
    assignment.settings = share_of_node(conf, assignment.kind, resources_, assignment.peers);
    assignment.node_memory_bytes = resources_.memory_bytes;

    auto slot = std::find_if(slots_.begin(), slots_.end(),
                             [&](const Slot& it) { return it.can_take(assignment); });
    if (slot == slots_.end()) {
      slot = slots_.emplace(slots_.end(), node_,
                            disks.root(disk) / ("worker-" + std::to_string(workers_started_++)));
    }
    slot->start(std::move(assignment));
    if (!slot->is_running(TaskKind::reduce)) return;
    for (const Message& output : outputs_) slot->send(output);
  }

  void keep_house() {
    slots_.remove_if(std::mem_fn(&Slot::is_retired));
    if (is_due(heartbeat_, kHeartbeatSeconds) && !node_.driver.has_unsent())
      node_.driver.send(Message("alive"));
    const std::int64_t most_bytes = node_.conf.get_int("mapred.task.maxvmem");
    if (!is_due(process_check_, most_bytes > 0 ? kMemoryCheckSeconds : kReapSeconds)) return;
    const std::vector<ProcessInfo> processes = list_processes();
    for (Slot& slot : slots_) {
      if (most_bytes > 0) slot.check_memory(processes, most_bytes);
    }
    for (const ProcessInfo& process : processes) {
      const auto owns_it = [&](const Slot& slot) { return slot.owns(process.id); };
      if (process.parent == getpid() && process.is_zombie &&
          std::none_of(slots_.begin(), slots_.end(), owns_it)) {
        clean_up(waitpid(process.id, nullptr, WNOHANG));
      }
    }
  }

  static bool is_due(Stopwatch& watch, double seconds) {
    if (watch.seconds() < seconds) return false;
    watch = {};
    return true;
  }

  NodeState node_{.driver = {File::borrow(STDIN_FILENO, "the driver"),
                             File::borrow(STDOUT_FILENO, "the driver")}};
  bool is_remote_ = false;
  NodeResources resources_;
  std::deque<ShuffleServer> servers_;  // One for each disk, on a cluster.
  std::vector<Message> outputs_;       // For the reduces that start later.
  std::list<Slot> slots_;
  std::size_t workers_started_ = 0;
  Stopwatch heartbeat_;
  Stopwatch process_check_;
};

}  // namespace

int run_agent() {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM})
    std::signal(signal, [](int) { is_told_to_stop = 1; });
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  Agent agent;
  try {
    check_call(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot adopt the processes of tasks");
    agent.run();
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    agent.driver().send(make_message("broken", error.what()));
    return EXIT_FAILURE;
  }
}

}  // namespace spillway::mapreduce
