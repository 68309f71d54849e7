#include "libsort/mapreduce/job/job_keys.h"

#include <unistd.h>

#include <filesystem>
#include <set>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/locale.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/task_resources.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view kLocaleKey = "spillway.locale.name";
constexpr std::string_view kCollationKey = "spillway.locale.collation";
constexpr std::string_view kFingerprintKey = "spillway.locale.fingerprint";

}  // namespace

void impose(JobConf& conf, std::string_view key, std::string_view value) {
  conf.define(key, {.value = std::string(value),
                    .origin = "the job",
                    .layer = Layer::command_line,
                    .is_literal = true});
}

void replace_settings(JobConf& conf, const std::map<std::string, std::string>& settings) {
  JobConf replaced;
  for (const auto& [key, property] : conf.properties()) {
    if (!settings.contains(key)) replaced.define(key, property);
  }
  for (const auto& [key, value] : settings) impose(replaced, key, value);
  conf = std::move(replaced);
}

std::string local_path(std::string_view path) {
  path = without_file_scheme(path);
  if (path.empty() || path.find("://") < path.find('/')) {
    throw Error(ErrorCode::invalid_argument,
                in_quotes(path) + " is no local path; a job reads and writes mounted file systems");
  }
  std::string absolute = fs::absolute(path);
  while (absolute.size() > 1 && absolute.ends_with('/')) absolute.pop_back();
  return absolute;
}

std::vector<CacheEntry> cache_entries(const JobConf& conf) {
  std::map<std::string, CacheEntry> by_link;
  for (const std::string_view key : {"mapreduce.job.cache.files", "mapreduce.job.cache.archives"}) {
    for (const std::string& item : get_paths(conf, key)) {
      const std::size_t mark = item.rfind('#');
      CacheEntry entry{local_path(item.substr(0, mark)), "", key.ends_with("archives")};
      entry.link =
          mark == item.npos ? fs::path(entry.path).filename().string() : item.substr(mark + 1);
      if (access(entry.path.c_str(), R_OK) != 0) {
        throw path_failure("cannot give the tasks", entry.path, errno);
      }
      if (entry.link.empty() || entry.link == "." || entry.link == ".." ||
          entry.link.find('/') != item.npos) {
        throw conf.bad_value(key, "what follows # must be a plain file name");
      }
      if (by_link.try_emplace(entry.link, entry).first->second.path != entry.path) {
        throw conf.bad_value(key, "two files would be linked as " + in_quotes(entry.link) +
                                      "; rename one with PATH#NAME");
      }
    }
  }
  std::vector<CacheEntry> entries;
  entries.reserve(by_link.size());
  for (const auto& [link, entry] : by_link) entries.push_back(entry);
  return entries;
}

void demand_locale(JobConf& conf, const std::string& name) {
  const Locale locale(name.c_str());
  impose(conf, kLocaleKey, name);
  impose(conf, kCollationKey, locale.collation_name());
  impose(conf, kFingerprintKey, std::to_string(locale.fingerprint()));
}

void check_locale(const JobConf& conf) {
  const std::optional<std::string> wanted = conf.get(kFingerprintKey);
  if (!wanted) return;
  const Locale locale(conf.get(kLocaleKey).value_or("").c_str());
  if (std::to_string(locale.fingerprint()) == *wanted) return;
  throw Error(ErrorCode::invalid_argument,
              "it " + std::string(locale.was_found() ? "orders text differently in" : "lacks") +
                  " the locale " + in_quotes(conf.get(kCollationKey).value_or("")) +
                  "; install the same locales on all machines, or sort with LC_ALL=C");
}

std::uint64_t claimed_bytes(const JobConf& conf, TaskKind kind) {
  const std::int64_t stated = conf.get_int("mapred.task.maxpmem");
  if (stated > 0) return stated;
  if (const std::optional<std::uint64_t> bytes = task_memory_bytes(conf, kind)) return *bytes;
  const bool has_buffer = kind == TaskKind::map && conf.is_set("io.sort.mb");
  return has_buffer ? engine_settings(conf).buffer_bytes.value_or(0) / 4 * 5 : 0;
}

std::size_t slots_of_node(const JobConf& conf, TaskKind kind, std::size_t cores) {
  return conf.get_int(kind == TaskKind::map ? "mapreduce.tasktracker.map.tasks.maximum"
                                            : "mapreduce.tasktracker.reduce.tasks.maximum",
                      cores);
}

NodeResources with_stated_memory(const JobConf& conf, NodeResources found) {
  if (conf.is_set("spillway.node.memory.mb"))
    found.memory_bytes = conf.get_int("spillway.node.memory.mb") * kMiB;
  return found;
}

std::vector<std::pair<std::string, std::string>> share_of_node(const JobConf& conf, TaskKind kind,
                                                               const NodeResources& node,
                                                               std::size_t peers) {
  const ByKind<std::size_t> slots{slots_of_node(conf, TaskKind::map, node.cores),
                                  slots_of_node(conf, TaskKind::reduce, node.cores)};
  std::vector<std::pair<std::string, std::string>> settings;
  if (!conf.is_set("spillway.task.threads")) {
    const std::size_t threads = node.cores / std::clamp<std::size_t>(peers, 1, slots[kind]);
    settings.emplace_back("spillway.task.threads",
                          std::to_string(std::clamp<std::size_t>(threads, 1, 256)));
  }
  // Map outputs make way for a reducer's own memory, and a built-in one needs none.
  constexpr const char* kKeptKey = "mapreduce.reduce.input.buffer.percent";
  const std::string reducer = component_name(conf, kReducerKey);
  if (kind == TaskKind::reduce && !conf.is_set(kKeptKey) &&
      (reducer.empty() || reducer.starts_with("builtin:"))) {
    settings.emplace_back(kKeptKey, "1");
  }
  if (task_memory_bytes(conf, kind) || (kind == TaskKind::map && conf.is_set("io.sort.mb")))
    return settings;
  std::uint64_t bytes = claimed_bytes(conf, kind);
  if (bytes == 0) bytes = node.memory_bytes / 4 * 3 / (slots.map + slots.reduce);
  bytes = std::clamp<std::uint64_t>(bytes, 64 * kMiB, kUsualTaskBytes);
  settings.emplace_back(key_for(kind, "memory.mb"), std::to_string(bytes / kMiB));
  return settings;
}

}  // namespace spillway::mapreduce
