// The work that is to be predicted or measured.
#pragma once

#include <spillway/job_conf.h>

#include "libsort/query/sort_request.h"

namespace spillway::tune {

enum class Kind { sort, map, job };

// One setting that differs from the workload's own. The name is a -D key, or one of these.
using Choice = std::pair<std::string, std::string>;
using Point = std::vector<Choice>;
constexpr std::string_view kThreads = "threads";
constexpr std::string_view kMemory = "memory";      // In MiB.
constexpr std::string_view kCodec = "codec";        // CODEC[:LEVEL] for spills and map outputs.
constexpr std::string_view kCombiner = "combiner";  // Or "none".
// These two change the work and not its settings, so points are only compared within each value.
constexpr std::string_view kDisk = "disk";  // Emulated ones between "+", or "none".
constexpr std::string_view kSize = "size";  // Of the input, as a user writes it.

struct Workload {
  Kind kind = Kind::sort;
  std::vector<std::string> inputs;
  SortRequest sort;         // Of a sort.
  mapreduce::JobConf conf;  // Of the others.
  bool is_parquet = false;

  // For a forecast: the machine, unless it is this one, and the disks of its temporary files.
  std::optional<Machine> machine;
  unsigned nodes = 1;
  std::vector<DiskModel> disks;

  [[nodiscard]] std::string_view command() const;
  // Makes `path` its one input.
  void use_only(const std::string& path);

  // Throws Error (invalid_argument) for a name or a value that it cannot take.
  [[nodiscard]] Workload at(const Point& point) const;
  // The keys that its options and --conf files have set.
  [[nodiscard]] std::vector<Choice> given_keys() const;
};

inline bool is_condition(std::string_view name) { return name == kDisk || name == kSize; }

std::string_view command_name(Kind kind);

// Takes a name that a user typed, in which Hadoop's prefixes may be left out.
std::string full_name(Kind kind, std::string_view name);

// The keys of a configuration that `point` stands for. A sort has none for its threads and memory.
std::vector<Choice> keys_of(Kind kind, const Point& point);
// The words of a command line that it stands for.
std::vector<std::string> options_of(Kind kind, const Point& point);

// Such as "io.sort.mb=10 codec=lz4", or "as given".
std::string describe(const Point& point);

}  // namespace spillway::tune
