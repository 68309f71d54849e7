#include "libsort/base/machine.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <string_view>
#include <vector>

#include "libsort/base/at_exit.h"
#include "libsort/base/bytes.h"
#include "libsort/base/system_calls.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

// Empty if the file is missing, as most of these are on any one system.
std::string read_text(const std::string& path) {
  std::string text;
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return text;
  const AtExit closing([fd] { clean_up(close(fd)); });
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = read(fd, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  return text;
}

// Nothing for "max" and "-1", which is how control groups spell "no limit".
std::optional<std::uint64_t> leading_number(std::string_view text) {
  text = trim(text);
  std::uint64_t value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc()) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label) {
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(label)) return leading_number(line.substr(label.size()));
  }
  return std::nullopt;
}

bool lists(std::string_view names, std::string_view name) {
  const auto words = split(names, ',');
  return std::find(words.begin(), words.end(), name) != words.end();
}

std::uint64_t physical_memory_bytes() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
}

std::uint64_t soft_limit(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

}  // namespace

Machine Machine::at_a_glance() {
  Machine machine;
  machine.root_.reset();
  return machine;
}

Machine Machine::described(unsigned cores, std::uint64_t memory_bytes) {
  Machine machine = at_a_glance();
  machine.described_ = {cores, memory_bytes};
  return machine;
}

// The directories of this process's group and of its visible ancestors. A controller that has a
// version 1 hierarchy is there, even when a version 2 line exists too.
std::vector<std::string> Machine::group_directories(std::string_view controller) const {
  if (!root_) return {};
  const std::string& root = *root_;
  const std::string memberships = read_text(root + "/proc/self/cgroup");
  std::string_view group;
  bool version1 = false;
  for (const std::string_view line : split(memberships, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3 || version1) continue;
    version1 = lists(fields[1], controller);
    if (version1 || fields[1].empty()) group = {fields[2].begin(), line.end()};
  }

  const std::string mounts = read_text(root + "/proc/self/mountinfo");
  for (const std::string_view line : split(mounts, '\n')) {
    if (line.find(version1 ? " - cgroup " : " - cgroup2 ") == std::string_view::npos) continue;
    const auto fields = split(line, ' ');
    if (fields.size() < 5 || (version1 && !lists(fields.back(), controller))) continue;
    const std::string_view mounted_group = fields[3] == "/" ? "" : fields[3];
    if (!group.starts_with(mounted_group)) continue;
    std::vector<std::string> directories = {root + std::string(fields[4]) + "/"};
    for (const std::string_view name : split(group.substr(mounted_group.size()), '/')) {
      if (!name.empty()) directories.push_back(directories.back() + std::string(name) + "/");
    }
    return directories;
  }
  return {};
}

const Machine::GroupMemory& Machine::group_memory() const {
  if (group_memory_) return *group_memory_;
  GroupMemory& memory = group_memory_.emplace(GroupMemory{});
  for (const std::string& group : group_directories("memory")) {
    std::uint64_t limit = UINT64_MAX;
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      limit = std::min(limit, leading_number(read_text(group + name)).value_or(UINT64_MAX));
    }
    if (limit >= physical_memory_bytes()) continue;
    const std::string usage = read_text(group + "memory.stat");
    std::uint64_t used = 0;
    for (const char* label : {"anon ", "total_rss "})
      used += number_after(usage, label).value_or(0);
    used += number_after(usage, "total_shmem ").value_or(number_after(usage, "shmem ").value_or(0));
    memory.limit_bytes = std::min(memory.limit_bytes, limit);
    memory.free_bytes = std::min(memory.free_bytes, limit - std::min(limit, used));
  }
  return memory;
}

std::uint64_t Machine::total_memory_bytes() const {
  if (described_) return described_->second;
  return std::min(physical_memory_bytes(), group_memory().limit_bytes);
}

std::uint64_t Machine::free_memory_bytes() const {
  if (described_) return described_->second;
  const auto kibibytes =
      number_after(root_ ? read_text(*root_ + "/proc/meminfo") : "", "MemAvailable:");
  return std::min(kibibytes ? *kibibytes * kKiB : physical_memory_bytes() / 2,
                  group_memory().free_bytes);
}

std::uint64_t Machine::free_swap_bytes() const {
  if (!root_ || group_memory().limit_bytes != UINT64_MAX) return 0;
  return number_after(read_text(*root_ + "/proc/meminfo"), "SwapFree:").value_or(0) * kKiB;
}

unsigned Machine::cores() const {
  if (described_) return described_->first;
  cpu_set_t allowed;
  std::uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : sysconf(_SC_NPROCESSORS_ONLN);
  for (const std::string& group : group_directories("cpu")) {
    std::string bandwidth = read_text(group + "cpu.max");
    if (bandwidth.empty()) {
      bandwidth = read_text(group + "cpu.cfs_quota_us") + " ";
      if (leading_number(bandwidth)) bandwidth += read_text(group + "cpu.cfs_period_us");
    }
    const auto quota = leading_number(bandwidth);
    const auto period = leading_number(split(bandwidth, ' ').back());
    if (quota && period > 0U) cores = std::min(cores, round_up(*quota, *period) / *period);
  }
  return static_cast<unsigned>(std::max<std::uint64_t>(cores, 1));
}

std::string processor_name() {
  const std::string text = read_text("/proc/cpuinfo");
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "";
}

std::string kernel_name() {
  utsname names{};
  if (uname(&names) != 0) return "";
  return std::string(names.sysname) + " " + names.release + " " + names.machine;
}

std::optional<std::uint64_t> address_space_limit_bytes() {
  const std::uint64_t limit = std::min(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA));
  return limit == RLIM_INFINITY ? std::nullopt : std::optional(limit);
}

std::size_t thread_stack_bytes() {
  pthread_attr_t defaults;
  std::size_t bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  return bytes;
}

std::size_t open_file_limit() { return soft_limit(RLIMIT_NOFILE); }

std::size_t spare_descriptors(std::size_t enough) {
  // poll() flags the numbers that are not open, a few hundred for the price of one call.
  const std::size_t limit = open_file_limit();
  std::array<pollfd, 256> probes;
  std::size_t spare = 0;
  for (std::size_t first = 0; first < limit && spare < enough; first += probes.size()) {
    const std::size_t count = std::min(probes.size(), limit - first);
    for (std::size_t i = 0; i < count; ++i) probes[i] = {.fd = static_cast<int>(first + i)};
    while (poll(probes.data(), count, 0) < 0) check_wait(-1, "cannot count the open files");
    spare += std::count_if(probes.begin(), probes.begin() + count,
                           [](const pollfd& probe) { return probe.revents == POLLNVAL; });
  }
  return std::min(spare, enough);
}

std::uint64_t peak_resident_bytes() {
  // Not getrusage(), whose figure starts from the size of the process that ran this one.
  return number_after(read_text("/proc/self/status"), "VmHWM:").value_or(0) * kKiB;
}

std::uint64_t resident_bytes() {
  // Not getrusage(), whose figure starts from the size of the process that ran this one.
  return number_after(read_text("/proc/self/status"), "VmRSS:").value_or(0) * kKiB;
}

std::int64_t thread_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

double process_cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace spillway
