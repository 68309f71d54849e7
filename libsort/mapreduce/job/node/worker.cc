// Runs attempts, one after another. The main thread keeps talking to the agent meanwhile, and each
// attempt has a thread of its own.

#include <fcntl.h>
#include <malloc.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "libsort/base/errors.h"
#include "libsort/base/system_calls.h"
#include "libsort/mapreduce/job/channel.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/names.h"
#include "libsort/mapreduce/job/node/announced_outputs.h"
#include "libsort/mapreduce/job/node/node_main.h"
#include "libsort/mapreduce/job/node/process_tree.h"
#include "libsort/mapreduce/job/node/task_setting.h"
#include "libsort/mapreduce/job/planning.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/task_output.h"

namespace spillway::mapreduce {
namespace {

constexpr std::chrono::milliseconds kProgressInterval{200};

// Messages from any thread, for the main thread to send. That also looks without the bell.
class Outbox {
 public:
  void post(Message message) {
    const std::lock_guard lock(mutex_);
    messages_.push_back(std::move(message));
    hint(eventfd_write(bell_.fd(), 1));
  }
  std::vector<Message> take() {
    const std::lock_guard lock(mutex_);
    eventfd_t rings = 0;
    hint(eventfd_read(bell_.fd(), &rings));
    return std::exchange(messages_, {});
  }
  void watch(std::vector<pollfd>& events) const { events.push_back({bell_.fd(), POLLIN}); }

 private:
  const File bell_{check_call(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an eventfd"),
                   "an eventfd"};
  std::mutex mutex_;
  std::vector<Message> messages_;
};

void redirect(int fd, const std::string& path) {
  const int opened = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (opened < 0) throw path_failure("cannot write the log", path, errno);
  const File log(opened, path);
  if (dup2(log.fd(), fd) < 0) throw log.write_failure(errno);
}

void log_line(std::string_view line) {
  std::fprintf(stderr, "%.*s\n", static_cast<int>(line.size()), line.data());
}

// What the attempts of one worker share.
struct WorkerState {
  PlannedTasks& planned;
  std::string secret;
  std::string plan_path;
};

class Attempt {
 public:
  Attempt(const JobConf& conf, Assignment assignment, WorkerState worker, Outbox& outbox)
      : conf_(conf),
        worker_(std::move(worker)),
        assignment_(std::move(assignment)),
        outputs_(assignment_.kind == TaskKind::reduce ? assignment_.maps : 0,
                 [&outbox](std::size_t map, const std::string& location) {
                   outbox.post(make_message("lost", map, location));
                 }) {
    if (assignment_.plans || !assignment_.order.empty()) {
      reporter_.emplace(conf, options_);
    } else if (assignment_.kind == TaskKind::map) {
      map_.emplace(conf, options_);
    } else {
      reduce_.emplace(conf, worker_.secret, options_);
    }
    thread_ = std::jthread([this, &outbox] { outbox.post(run_to_message()); });
  }

  AnnouncedOutputs& outputs() { return outputs_; }

  // Nothing if it has done nothing since the last call.
  std::optional<Message> progress() {
    const TaskProgress now = reporter_ ? reporter_->progress()
                             : map_    ? map_->progress()
                                       : reduce_->progress();
    if (std::exchange(activity_, now.activity) == now.activity && !outputs_.is_waiting())
      return std::nullopt;
    return make_message("progress", assignment_.attempt, now.fraction);
  }

 private:
  Message run_to_message() {
    try {
      return make_message("done", assignment_.attempt, run());
    } catch (const std::exception& error) {
      return make_message("failed", assignment_.attempt, Failure::from(error));
    }
  }

  Report run() {
    if (reporter_ && assignment_.plans) {
      TaskScope scope(conf_, *reporter_, options_);
      return {.plan = plan_job(scope, assignment_.splits, {assignment_.maps, assignment_.reduces})};
    }
    if (reporter_)
      return worker_.planned.run(
          {worker_.plan_path, conf_, assignment_, worker_.secret, outputs_, *reporter_});
    const bool is_final = assignment_.map_output.empty();
    const std::string output = is_final ? part_path() : assignment_.map_output;
    TaskStats stats =
        map_ ? map_->run(assignment_.splits[0], output)
             : reduce_->run(static_cast<std::uint32_t>(assignment_.task), outputs_, output);
    const std::int64_t records = stats.counters[std::string(kTaskCounters)].at(
        map_ ? "MAP_OUTPUT_RECORDS" : "REDUCE_OUTPUT_RECORDS");
    Report report{std::move(stats.counters), std::move(stats.sort), assignment_.map_location};
    if (!is_final) return report;
    if (records == 0 && conf_.get_bool("spillway.output.lazy")) {
      std::filesystem::remove(output);
    } else {
      report.part = output;
      report.part_bytes = report.counters[std::string(kOutputCounters)].at("BYTES_WRITTEN");
    }
    return report;
  }

  [[nodiscard]] std::string part_path() const {
    const char* const kind = conf_.get_bool("spillway.output.old.names") ? "-"
                             : map_                                      ? "-m-"
                                                                         : "-r-";
    return assignment_.work_directory + "/" + get_trimmed(conf_, "mapreduce.output.basename") +
           kind + zero_padded(assignment_.task, 5) + output_extension(conf_);
  }

  const JobConf conf_;
  const WorkerState worker_;
  const Assignment assignment_;
  const TaskOptions options_{.log = log_line};
  AnnouncedOutputs outputs_;
  std::optional<Reporter> reporter_;  // Unless it is one of the next two.
  std::optional<MapTask> map_;
  std::optional<ReduceTask> reduce_;
  std::uint64_t activity_ = 0;
  std::jthread thread_;  // Declared last, so it ends first.
};

class Worker {
 public:
  explicit Worker(PlannedTasks& planned) : state_{planned} {}

  void run() {
    for (auto next_progress = Clock::now(); !agent_.has_ended();) {
      std::vector<pollfd> events;
      agent_.watch(events);
      outbox_.watch(events);
      await_events(events, kProgressInterval);
      for (const Message& message : outbox_.take()) {
        if (!message.is("lost")) attempt_.reset();
        std::fflush(nullptr);
        agent_.send(message);
      }
      while (std::optional<Message> message = agent_.receive()) obey(*message);
      if (!attempt_ || Clock::now() < next_progress) continue;
      next_progress = Clock::now() + kProgressInterval;
      if (const std::optional<Message> progress = attempt_->progress()) agent_.send(*progress);
    }
    if (!attempt_) return;
    kill_tree(getpid());  // The agent has died, and nobody else would.
    _exit(EXIT_FAILURE);
  }

 private:
  using Clock = std::chrono::steady_clock;

  void obey(Message& message) {
    if (message.is("hello")) {
      message >> state_.secret >> original_;
    } else if (message.is("conf")) {
      message >> job_;
    } else if (message.is("stage")) {
      message >> state_.plan_path;
    } else if (message.is("run")) {
      start(message.take<Assignment>());
    } else if (attempt_) {
      const auto map = message.take<std::size_t>();
      attempt_->outputs().announce(map, message.take<std::string>());
    }
  }

  void start(const Assignment& assignment) {
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
      // Orphans of earlier attempts.
    }
    try {
      redirect(STDOUT_FILENO, assignment.log_directory + "/stdout");
      redirect(STDERR_FILENO, assignment.log_directory + "/stderr");
      const JobConf conf = task_conf(job_, assignment);
      for (const auto& [name, value] :
           task_variables(conf, assignment.kind, directory_, original_)) {
        check_call(setenv(name.c_str(), value.c_str(), 1), "cannot set a task's variable");
      }
      attempt_.emplace(conf, assignment, state_, outbox_);
    } catch (const std::exception& error) {
      agent_.send(make_message("failed", assignment.attempt, Failure{error.what()}));
    }
  }

  Channel agent_{File(kWorkerDescriptor, "the agent"),
                 File::borrow(kWorkerDescriptor, "the agent")};
  const std::string directory_ = std::filesystem::current_path();
  Environment original_;  // The agent's. This process's own has the first attempt's added.
  WorkerState state_;
  JobConf job_;
  Outbox outbox_;
  std::optional<Attempt> attempt_;
};

}  // namespace

int run_worker(PlannedTasks& planned) {
  check_call(fcntl(kWorkerDescriptor, F_SETFD, FD_CLOEXEC),
             "cannot set up the channel to the agent");
  // So that a task's daemons stay in its tree.
  check_call(prctl(PR_SET_CHILD_SUBREAPER, 1), "cannot adopt the processes of tasks");
  std::signal(SIGXFSZ, SIG_IGN);
  mallopt(M_ARENA_MAX, 1);  // Each would reserve 64 MiB of virtual memory.
  Worker(planned).run();
  return EXIT_SUCCESS;
}

}  // namespace spillway::mapreduce
