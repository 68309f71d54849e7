#include "libsort/mapreduce/job/node/slot.h"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/io/directories.h"
#include "libsort/mapreduce/job/node/node_main.h"
#include "libsort/mapreduce/task/conf/conf_file.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/streaming.h"

namespace spillway::mapreduce {
namespace {

using std::chrono::milliseconds;

// A shell command's own timeout comes first, and names the command.
constexpr double kTimeoutGraceSeconds = 1;
constexpr double kMostDebugSeconds = 60;
constexpr std::size_t kTailBytes = 2 * kKiB;
constexpr std::size_t kTailLines = 10;

// Indented, and made safe for a terminal.
std::string tail_of(const std::string& path) {
  std::ifstream file(path, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - std::streamoff{kTailBytes}));
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    std::replace_if(
        line.begin(), line.end(), [](unsigned char byte) { return byte < ' ' && byte != '\t'; },
        '?');
    lines.push_back("    " + line);
  }
  std::string tail;
  for (const std::string& line : std::span(lines).last(std::min(lines.size(), kTailLines))) {
    tail.append(tail.empty() ? "" : "\n").append(line);
  }
  return tail;
}

File open_for_child(const std::string& path, int flags) {
  const int fd = open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (fd < 0) throw path_failure("cannot open", path, errno);
  return copied_aside(File(fd, path));
}

}  // namespace

Slot::~Slot() {
  if (state_ != State::retired) end_processes();
  remove_tree(directory_);
}

bool Slot::can_take(const Assignment& assignment) const {
  return is_idle() && (attempt_.kind == assignment.kind || !assignment.order.empty());
}

bool Slot::owns(pid_t child) const { return process_ && process_->id() == child; }

void Slot::start(Assignment assignment) {
  attempt_ = std::move(assignment);
  state_ = State::running;
  silence_ = {};
  ++attempts_;
  try {
    make_directories(attempt_.log_directory);
    node_.scratch->prepare_working_directory(directory_);
    if (!worker_) start_worker();
    worker_->send(make_message("run", attempt_));
  } catch (const std::exception& error) {
    fail_unless_room_elsewhere(Failure::from(error), directory_);
  }
}

Launch Slot::launch_for(std::vector<std::string> words) const {
  Launch launch{.words = std::move(words), .directory = directory_, .leads_session = true};
  const Environment own = task_variables(task_conf(node_.conf, attempt_), attempt_.kind, directory_,
                                         launch.environment);
  for (const auto& [name, value] : own) launch.environment[name] = value;
  return launch;
}

// The library path and the limit must be in place before the program is loaded.
void Slot::start_worker() {
  Launch launch = launch_for({own_program(), "--worker"});
  if (const std::int64_t kib = node_.conf.get_int("mapred.child.ulimit"); kib > 0) {
    launch.words.insert(launch.words.begin(),
                        {"/bin/sh", "-c", R"(ulimit -v "$0" && exec "$@")", std::to_string(kib)});
  }
  auto [channel, theirs] = Channel::make_pair("the pipe to a worker");
  const File nothing = open_for_child("/dev/null", O_RDWR);
  const File errors =
      open_for_child(attempt_.log_directory + "/stderr", O_WRONLY | O_CREAT | O_APPEND);
  launch.descriptors = {{STDIN_FILENO, nothing.fd()},
                        {STDOUT_FILENO, nothing.fd()},
                        {STDERR_FILENO, errors.fd()},
                        {kWorkerDescriptor, theirs.fd()}};
  process_.emplace(launch);
  worker_.emplace(std::move(channel));
  worker_->send(make_message("hello", node_.secret, inherited_environment()));
  worker_->send(make_message("conf", node_.conf));
  if (node_.stage) worker_->send(*node_.stage);
}

void Slot::send(const Message& message) {
  if (worker_) worker_->send(message);
}

void Slot::watch(std::vector<pollfd>& events) const {
  if (worker_) worker_->watch(events);
}

void Slot::poll() {
  while (worker_) {
    std::optional<Message> message = worker_->receive();
    if (!message) break;
    hear(*message);
  }
  if (state_ == State::debugging &&
      (process_->status() || silence_.seconds() > kMostDebugSeconds)) {
    return report_failure();
  }
  if (worker_ && (worker_->has_ended() || process_->status())) {
    const std::optional<int> status = process_->await(milliseconds(1000));
    if (state_ == State::running) {
      return fail({"its process " + (status ? "ended with " + describe_exit(*status) : "hung up")});
    }
    end_processes();
    state_ = State::retired;
  }
  const double timeout_ms = node_.conf.get_double("mapreduce.task.timeout");
  if (state_ == State::running && timeout_ms > 0 &&
      silence_.seconds() > timeout_ms / 1000 + kTimeoutGraceSeconds) {
    fail({"it has neither read, written nor reported for " +
          get_trimmed(node_.conf, "mapreduce.task.timeout") + " ms (mapreduce.task.timeout)"});
  }
}

void Slot::hear(Message& message) {
  silence_ = {};
  if (message.is("failed")) {
    message.take<std::string>();
    return fail_unless_room_elsewhere(message.take<Failure>(), attempt_.map_output);
  }
  node_.driver.send(message);
  if (!message.is("done")) return;
  const std::int64_t most = node_.conf.get_int("mapreduce.job.jvm.numtasks");
  state_ = State::idle;
  if (attempt_.plans || (most >= 0 && attempts_ >= most)) {
    worker_->hang_up();  // It exits by itself, so that a plug-in's destructors run.
    state_ = State::leaving;
  }
}

void Slot::check_memory(const std::vector<ProcessInfo>& processes, std::uint64_t most_bytes) {
  if (state_ != State::running) return;
  std::uint64_t bytes = 0;
  for (const ProcessInfo& process : tree_of(process_->id(), processes))
    bytes += process.virtual_bytes;
  if (bytes <= most_bytes) return;
  fail({"its processes had " + in_mebibytes(bytes) + " of virtual memory, over the " +
        in_mebibytes(most_bytes) + " of mapred.task.maxvmem"});
}

void Slot::begin_stage() {
  if (state_ == State::running) withdraw();
  send(*node_.stage);
}

void Slot::kill(const std::string& attempt) {
  if (attempt_.attempt == attempt && state_ == State::running) withdraw();
}

// The driver runs the task again if it still needs it, and counts no failure.
void Slot::withdraw() {
  end_processes();
  state_ = State::retired;
  node_.driver.send(make_message("killed", attempt_.attempt));
}

// This cannot repeat for ever: the next attempt gets a disk that has not been found full.
void Slot::fail_unless_room_elsewhere(Failure failure, const std::filesystem::path& written) {
  if (failure.code == ErrorCode::no_space && node_.scratch->disks().note_full(written))
    return withdraw();
  fail(std::move(failure));
}

void Slot::end_processes() {
  if (process_) kill_tree(process_->id());
  process_.reset();
  worker_.reset();
}

void Slot::fail(Failure failure) {
  end_processes();
  failure_ = std::move(failure);
  failure_.log_directory = attempt_.log_directory;
  failure_.last_words = tail_of(attempt_.log_directory + "/stderr");
  std::ofstream(attempt_.log_directory + "/syslog") << failure_.reason << '\n';
  if (!node_.conf.is_set(key_for(attempt_.kind, "debug.script")) ||
      failure_.code == ErrorCode::invalid_argument) {
    return report_failure();
  }
  try {
    start_debug_script();
  } catch (const std::exception& error) {
    failure_.reason += std::string("; its debug script cannot run: ") + error.what();
    report_failure();
  }
}

// As in Hadoop 1: SCRIPT stdout stderr syslog jobconf.
void Slot::start_debug_script() {
  const std::string logs = attempt_.log_directory + "/";
  std::ofstream(logs + "job.xml") << write_conf_file(task_conf(node_.conf, attempt_));
  const std::string script = prefer_cached_programs(
      node_.conf, get_trimmed(node_.conf, key_for(attempt_.kind, "debug.script")), directory_);
  Launch launch = launch_for({"/bin/sh", "-c", script + R"( "$@")", "sh", logs + "stdout",
                              logs + "stderr", logs + "syslog", logs + "job.xml"});
  const File nothing = open_for_child("/dev/null", O_RDONLY);
  const File output = open_for_child(logs + "debugout", O_WRONLY | O_CREAT | O_APPEND);
  launch.descriptors = {
      {STDIN_FILENO, nothing.fd()}, {STDOUT_FILENO, output.fd()}, {STDERR_FILENO, output.fd()}};
  process_.emplace(launch);
  state_ = State::debugging;
  silence_ = {};
}

void Slot::report_failure() {
  end_processes();
  const std::string findings = tail_of(attempt_.log_directory + "/debugout");
  if (!findings.empty())
    failure_.last_words += "\nThe end of its debug script's output:\n" + findings;
  node_.driver.send(make_message("failed", attempt_.attempt, failure_));
  state_ = State::retired;
}

}  // namespace spillway::mapreduce
