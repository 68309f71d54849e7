// A child process that cannot outlive its owner's interest in it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <vector>

#include "libsort/io/file.h"

namespace spillway {

using Environment = std::map<std::string, std::string>;

Environment inherited_environment();

// Empty where there is no /proc.
std::filesystem::path own_program();

// A copy above all numbers that a child is given, so that no dup2() overwrites another's source.
File copied_aside(const File& file);

struct Pipe {
  File reading;
  File writing;
};
// Both ends close on exec.
Pipe make_pipe(const std::string& name);
void make_nonblocking(const File& file);

// "status 3" or "signal 9 (Killed)", for a status from waitpid().
std::string describe_exit(int status);

struct Launch {
  std::vector<std::string> words;  // The program is looked for on this process's PATH.
  Environment environment = inherited_environment();
  std::map<int, int> descriptors;  // The child's number, and which of ours it gets.
  std::string directory;           // Empty for the current one.
  // Its descendants can then be found, whatever groups they form.
  bool leads_session = false;
};

// It leads a process group, and starts with default signal handling and no stray descriptor.
class ChildProcess {
 public:
  explicit ChildProcess(const Launch& launch);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  // Kills the group, and waits for the child.
  ~ChildProcess();

  [[nodiscard]] pid_t id() const { return id_; }
  // The status as waitpid() gives it, or nothing while the child runs. The child stays a zombie
  // until the destructor, so that its number cannot pass to a stranger before the group is killed.
  [[nodiscard]] std::optional<int> status() const;
  // The same, after waiting for it at most that long.
  std::optional<int> await(std::chrono::milliseconds most) const;
  // The same, however long it takes.
  [[nodiscard]] int wait() const;

 private:
  [[nodiscard]] std::optional<int> peek_at_status(int options) const;

  pid_t id_ = 0;
};

// For a program that is about to end, and safe in its signal handlers: kills the groups of its
// children, except those that lead a session. No child can be started after it.
void kill_listed_children() noexcept;

}  // namespace spillway
