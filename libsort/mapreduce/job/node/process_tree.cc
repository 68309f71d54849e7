#include "libsort/mapreduce/job/node/process_tree.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>

#include "libsort/base/bytes.h"
#include "libsort/base/text.h"

namespace spillway::mapreduce {

std::vector<ProcessInfo> list_processes() {
  std::vector<ProcessInfo> processes;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (!is_digit(entry.path().filename().c_str()[0])) continue;
    std::string text;
    std::getline(std::ifstream(entry.path() / "stat"), text, '\0');
    // proc(5): pid (comm) state ppid pgrp session, with vsize as field 23. comm may hold anything.
    const std::vector<std::string_view> fields =
        split(std::string_view(text).substr(text.rfind(')') + 1), ' ');
    if (fields.size() < 22) continue;  // It has gone.
    const auto number = [](std::string_view digits) { return take_count(digits).value_or(0); };
    processes.push_back({static_cast<pid_t>(number(text)), static_cast<pid_t>(number(fields[2])),
                         static_cast<pid_t>(number(fields[4])), fields[1] == "Z",
                         number(fields[21])});
  }
  return processes;
}

std::vector<ProcessInfo> tree_of(pid_t root, const std::vector<ProcessInfo>& processes) {
  std::vector<ProcessInfo> tree;
  std::multimap<pid_t, const ProcessInfo*> others_by_parent;
  for (const ProcessInfo& process : processes) {
    if (process.id == root || process.session == root) {
      tree.push_back(process);
    } else {
      others_by_parent.emplace(process.parent, &process);
    }
  }
  for (std::size_t done = 0; done < tree.size(); ++done) {
    const auto [begin, end] = others_by_parent.equal_range(tree[done].id);
    for (auto child = begin; child != end; ++child) tree.push_back(*child->second);
  }
  return tree;
}

void kill_tree(pid_t root) {
  constexpr int kMostRounds = 200;  // One that waits for a dead disk never goes.
  for (int round = 0; round < kMostRounds; ++round) {
    bool has_killed = false;
    for (const ProcessInfo& process : tree_of(root, list_processes())) {
      if (process.id != getpid() && !process.is_zombie)
        has_killed |= kill(process.id, SIGKILL) == 0;
    }
    if (!has_killed) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace spillway::mapreduce
