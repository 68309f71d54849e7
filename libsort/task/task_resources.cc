#include "libsort/task/task_resources.h"

#include <iterator>
#include <sstream>

#include "libsort/base/machine.h"
#include "libsort/base/text.h"
#include "libsort/task/parameters.h"

namespace spillway::mapreduce {
namespace {

std::string key_for(TaskKind kind, std::string_view rest) {
  return (kind == TaskKind::map ? "mapreduce.map." : "mapreduce.reduce.") + std::string(rest);
}

std::string java_options_key(const JobConf& conf, TaskKind kind) {
  const std::string own = key_for(kind, "java.opts");
  return conf.is_set(own) ? own : "mapred.child.java.opts";
}

// What follows -Xmx, such as "512m".
std::optional<std::uint64_t> parse_heap_size(std::string_view text) {
  const std::optional<std::uint64_t> count = take_count(text);
  const std::size_t unit =
      text.size() == 1 ? std::string_view("kmgt").find(ascii_lower(text[0])) + 1 : 0;
  if (!count || *count == 0 || (!text.empty() && unit == 0) || *count > (1ULL << 50 >> 10 * unit)) {
    return std::nullopt;
  }
  return *count << 10 * unit;
}

}  // namespace

std::vector<std::string> java_options(const JobConf& conf, TaskKind kind) {
  std::istringstream text(conf.get(java_options_key(conf, kind)).value_or(""));
  return {std::istream_iterator<std::string>(text), {}};
}

std::optional<std::uint64_t> task_memory_bytes(const JobConf& conf, TaskKind kind) {
  if (kind == TaskKind::reduce && conf.is_set("mapreduce.reduce.memory.totalbytes")) {
    return conf.get_int("mapreduce.reduce.memory.totalbytes");
  }
  std::optional<std::uint64_t> bytes;
  for (const std::string& option : java_options(conf, kind)) {
    std::string_view size = option;
    if (consume(size, "-Xmx") && !(bytes = parse_heap_size(size))) {
      throw conf.bad_value(java_options_key(conf, kind), "-Xmx takes a size such as 512m or 2g");
    }
  }
  const std::int64_t mebibytes = conf.get_int(key_for(kind, "memory.mb"));
  return bytes || mebibytes <= 0 ? bytes : mebibytes * kMiB;
}

Settings engine_settings(const JobConf& conf) {
  Settings settings;
  for (const SettingInfo& setting : settings_table()) apply_setting(conf, setting.name, settings);
  if (const std::int64_t threads = conf.get_int("spillway.task.threads"))
    settings.threads = threads;
  for (const std::string& directory : conf.get_list("mapreduce.cluster.local.dir")) {
    settings.temp_directories.emplace_back(without_file_scheme(directory));
  }
  return settings;
}

Hooks reporting_hooks(Reporter& reporter) {
  return {.progress = [&reporter](const Progress& /*progress*/) { reporter.tick(); }};
}

TaskStats final_stats(JobConf conf, Reporter& reporter, Stats sort, double cpu_seconds_at_start) {
  for (const char* const name : {"FILE_BYTES_READ", "FILE_BYTES_WRITTEN"}) {
    reporter.add(kFileSystemCounters, name, sort.counters[name]);
  }
  reporter.add(kTaskCounters, "SPILLED_RECORDS", sort.counters["SPILLED_RECORDS"]);
  reporter.add(kTaskCounters, "COMBINE_INPUT_RECORDS", 0);
  reporter.add(kTaskCounters, "COMBINE_OUTPUT_RECORDS", 0);
  const double cpu_seconds = process_cpu_seconds() - cpu_seconds_at_start;
  reporter.add(kTaskCounters, "CPU_MILLISECONDS", static_cast<std::uint64_t>(cpu_seconds * 1000));
  reporter.add(kTaskCounters, "PHYSICAL_MEMORY_BYTES", peak_resident_bytes());
  reporter.set_fraction(1);
  sort.counters.clear();
  return {reporter.counters(), reporter.progress().status, std::move(sort), {}, std::move(conf)};
}

}  // namespace spillway::mapreduce
