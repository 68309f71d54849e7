// A task's processes: all that descend from its worker, or stayed in the worker's session.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace spillway::mapreduce {

struct ProcessInfo {
  pid_t id = 0;
  pid_t parent = 0;
  pid_t session = 0;
  bool is_zombie = false;
  std::uint64_t virtual_bytes = 0;
};

// As /proc has them at this moment.
std::vector<ProcessInfo> list_processes();

// With the root.
std::vector<ProcessInfo> tree_of(pid_t root, const std::vector<ProcessInfo>& processes);

// Goes on until none is alive, since they may fork meanwhile. Spares the caller.
void kill_tree(pid_t root);

}  // namespace spillway::mapreduce
