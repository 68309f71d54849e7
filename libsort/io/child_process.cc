#include "libsort/io/child_process.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>

#include "libsort/base/at_exit.h"
#include "libsort/base/system_calls.h"
#include "libsort/io/signals_held.h"

namespace spillway {
namespace {

// Global because a signal handler can reach nothing else. Each thread of a sort may have a child.
constinit std::array<std::atomic<pid_t>, 1024> listed_children{};
// A child runs before posix_spawnp() returns its number. So a handler on another thread forbids new
// starts, and then waits for those that are under way.
constinit std::atomic<int> starts_under_way = 0;
constinit std::atomic<bool> forbids_starts = false;

void replace_listed(pid_t old_id, pid_t new_id) {
  for (std::atomic<pid_t>& place : listed_children) {
    if (pid_t expected = old_id; place.compare_exchange_strong(expected, new_id)) return;
  }
}

std::vector<char*> as_c_array(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Environment inherited_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

File copied_aside(const File& file) {
  constexpr int kFirstUnassigned = 4;
  const int copy = fcntl(file.fd(), F_DUPFD_CLOEXEC, kFirstUnassigned);
  if (copy < 0) throw file.failure("cannot make " + file.name(), errno);
  return {copy, file.name()};
}

Pipe make_pipe(const std::string& name) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("cannot make " + name, errno);
  Pipe low{{ends[0], ""}, {ends[1], ""}};  // Both have an owner before anything can fail.
  low.reading.rename(name);
  low.writing.rename(name);
  return {copied_aside(low.reading), copied_aside(low.writing)};
}

void make_nonblocking(const File& file) {
  const int flags = fcntl(file.fd(), F_GETFL);
  if (flags < 0 || fcntl(file.fd(), F_SETFL, flags | O_NONBLOCK) != 0) {
    throw file.failure("cannot set up " + file.name(), errno);
  }
}

std::string describe_exit(int status) {
  if (WIFEXITED(status)) return "status " + std::to_string(WEXITSTATUS(status));
  const char* const name = sigdescr_np(WTERMSIG(status));
  return "signal " + std::to_string(WTERMSIG(status)) + " (" + (name ? name : "unknown") + ")";
}

ChildProcess::ChildProcess(const Launch& launch) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : launch.environment) {
    variables.emplace_back(name).append("=").append(value);
  }
  const std::vector<char*> words = as_c_array(launch.words);
  const std::vector<char*> environment = as_c_array(variables);

  const auto check = [&](int error_number) {
    if (error_number != 0) throw path_failure("cannot run", words[0], error_number);
  };

  posix_spawn_file_actions_t actions;
  check(posix_spawn_file_actions_init(&actions));
  const AtExit free_actions([&] { clean_up(posix_spawn_file_actions_destroy(&actions)); });
  int first_stray = STDERR_FILENO + 1;
  for (const auto& [theirs, ours] : launch.descriptors) {
    check(posix_spawn_file_actions_adddup2(&actions, ours, theirs));
    first_stray = std::max(first_stray, theirs + 1);
  }
  check(posix_spawn_file_actions_addclosefrom_np(&actions, first_stray));
  if (!launch.directory.empty())
    check(posix_spawn_file_actions_addchdir_np(&actions, launch.directory.c_str()));

  posix_spawnattr_t attributes;
  check(posix_spawnattr_init(&attributes));
  const AtExit free_attributes([&] { clean_up(posix_spawnattr_destroy(&attributes)); });
  sigset_t signals;
  sigemptyset(&signals);
  check(posix_spawnattr_setsigmask(&attributes, &signals));
  sigfillset(&signals);
  check(posix_spawnattr_setsigdefault(&attributes, &signals));
  check(posix_spawnattr_setflags(
      &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                       (launch.leads_session ? POSIX_SPAWN_SETSID : POSIX_SPAWN_SETPGROUP)));

  // Nothing may allocate while a start is under way: the waiting handler may hold the heap's lock.
  const SignalsHeld held;
  ++starts_under_way;
  const int error_number = forbids_starts ? ECANCELED
                                          : posix_spawnp(&id_, words[0], &actions, &attributes,
                                                         words.data(), environment.data());
  if (error_number == 0 && !launch.leads_session) replace_listed(0, id_);
  --starts_under_way;
  check(error_number);
}

ChildProcess::~ChildProcess() {
  clean_up(kill(-id_, SIGKILL));
  replace_listed(id_, 0);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<int> ChildProcess::peek_at_status(int options) const {
  siginfo_t info{};
  check_wait(waitid(P_PID, id_, &info, WEXITED | WNOWAIT | options),
             "cannot wait for a child process");
  if (info.si_pid == 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : W_EXITCODE(0, info.si_status);
}

std::optional<int> ChildProcess::status() const { return peek_at_status(WNOHANG); }

int ChildProcess::wait() const {
  for (;;) {
    if (const std::optional<int> ended = peek_at_status(0)) return *ended;
  }
}

std::optional<int> ChildProcess::await(std::chrono::milliseconds most) const {
  const auto deadline = std::chrono::steady_clock::now() + most;
  for (std::chrono::microseconds pause(50);; pause += pause / 2) {
    const std::optional<int> ended = status();
    if (ended || std::chrono::steady_clock::now() >= deadline) return ended;
    std::this_thread::sleep_for(std::min<std::chrono::microseconds>(pause, most / 20));
  }
}

std::filesystem::path own_program() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

void kill_listed_children() noexcept {
  forbids_starts = true;
  while (starts_under_way > 0) hint(sched_yield());
  for (const std::atomic<pid_t>& place : listed_children) {
    if (const pid_t id = place; id != 0) clean_up(kill(-id, SIGKILL));
  }
}

}  // namespace spillway
