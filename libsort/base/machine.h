// What this process may use, given the machine, its control group and its resource limits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace spillway {

// `root` stands for "/" in the paths under /proc and /sys.
class Machine {
 public:
  explicit Machine(std::string root = "") : root_(std::move(root)) {}
  // Reads none of those, and so knows of no control group and of no memory in use.
  static Machine at_a_glance();
  // Another machine, with nothing else to do.
  static Machine described(unsigned cores, std::uint64_t memory_bytes);

  [[nodiscard]] std::uint64_t total_memory_bytes() const;
  // What could be taken now without swapping. Cached files count as free.
  [[nodiscard]] std::uint64_t free_memory_bytes() const;
  // 0 under a control group's limit, which may forbid swapping.
  [[nodiscard]] std::uint64_t free_swap_bytes() const;
  [[nodiscard]] unsigned cores() const;

 private:
  struct GroupMemory {
    std::uint64_t limit_bytes = UINT64_MAX;
    std::uint64_t free_bytes = UINT64_MAX;
  };
  [[nodiscard]] const GroupMemory& group_memory() const;

  [[nodiscard]] std::vector<std::string> group_directories(std::string_view controller) const;

  std::optional<std::string> root_;
  std::optional<std::pair<unsigned, std::uint64_t>> described_;
  mutable std::optional<GroupMemory> group_memory_;
};

// As the processor calls itself, or empty. And the kernel's name and release.
std::string processor_name();
std::string kernel_name();

// The smaller of the limits on address space and on data (ulimit -v and -d), if there is one.
std::optional<std::uint64_t> address_space_limit_bytes();
// The address space that a new thread takes.
std::size_t thread_stack_bytes();

std::size_t open_file_limit();
// How many more files can be opened, counting no further than `enough`.
std::size_t spare_descriptors(std::size_t enough);

std::uint64_t resident_bytes();
std::uint64_t peak_resident_bytes();
double process_cpu_seconds();
std::int64_t thread_cpu_ns();

}  // namespace spillway
