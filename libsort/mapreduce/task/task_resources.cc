#include "libsort/mapreduce/task/task_resources.h"

#include "libsort/base/machine.h"
#include "libsort/base/text.h"
#include "libsort/io/directories.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/emulated_local_disks.h"

namespace spillway::mapreduce {
namespace {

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
  return get_words(conf, java_options_key(conf, kind));
}

// Three keys set it. The one from the latest layer wins, and within a layer the last of these.
std::optional<std::uint64_t> task_memory_bytes(const JobConf& conf, TaskKind kind) {
  std::optional<std::uint64_t> bytes;
  std::pair strongest(false, Layer::defaults);
  const auto offer = [&](const std::string& key, std::uint64_t offered) {
    const JobConf::Property& property = conf.properties().at(key);
    if (std::pair(property.is_final, property.layer) < strongest) return;
    strongest = {property.is_final, property.layer};
    bytes = offered;
  };
  const std::string in_mib = key_for(kind, "memory.mb");
  if (conf.get_int(in_mib) > 0) offer(in_mib, conf.get_int(in_mib) * kMiB);
  for (const std::string& option : java_options(conf, kind)) {
    std::string_view text = option;
    if (!consume(text, "-Xmx")) continue;
    const std::optional<std::uint64_t> size = parse_heap_size(text);
    const std::string key = java_options_key(conf, kind);
    if (!size) throw conf.bad_value(key, "-Xmx takes a size such as 512m or 2g");
    offer(key, *size);
  }
  const std::string in_bytes = "mapreduce.reduce.memory.totalbytes";
  if (kind == TaskKind::reduce && conf.is_set(in_bytes)) offer(in_bytes, conf.get_int(in_bytes));
  return bytes;
}

Settings engine_settings(const JobConf& conf) {
  Settings settings;
  for (const SettingInfo& setting : settings_table()) apply_setting(conf, setting.name, settings);
  // Hadoop's default of false is about map outputs, and does not forbid what spills may need.
  settings.may_compress_spills |= !conf.is_set("mapreduce.map.output.compress");
  if (const std::int64_t threads = conf.get_int("spillway.task.threads"))
    settings.threads = threads;
  for (const std::string& directory : get_paths(conf, "mapreduce.cluster.local.dir")) {
    settings.temp_directories.emplace_back(without_file_scheme(directory));
  }
  return settings;
}

Context make_context(Plan plan, const JobConf& conf, Reporter& reporter) {
  plan.store.shares_emulated_disks = shares_local_disks(conf);
  for (const std::string& directory : plan.settings.temp_directories) make_directories(directory);
  return {std::move(plan),
          {.progress = [&reporter](const Progress& /*progress*/) { reporter.tick(); }}};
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
