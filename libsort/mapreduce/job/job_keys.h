// What several parts of a job read from its configuration.
#pragma once

#include <spillway/job_conf.h>

#include "libsort/mapreduce/task/task_kind.h"

namespace spillway::mapreduce {

constexpr std::string_view kJobIdKey = "mapreduce.job.id";
constexpr std::string_view kOutputKey = "mapreduce.output.fileoutputformat.outputdir";
constexpr std::string_view kReducesKey = "mapreduce.job.reduces";
constexpr std::string_view kSharedKey = "spillway.shared.dir";  // Every node must see it.
constexpr std::string_view kLogsKey = "spillway.job.log.dir";
// A key PREFIX + PATH puts a copy of the key's value at PATH in every task's working directory.
constexpr std::string_view kCopyPrefix = "spillway.copy.";

// Sets what a job has found out, over all but a final property.
void impose(JobConf& conf, std::string_view key, std::string_view value);

// The same, over final properties too.
void replace_settings(JobConf& conf, const std::map<std::string, std::string>& settings);

// A local path, made absolute. Throws Error (invalid_argument) for hdfs:// and the like.
std::string local_path(std::string_view path);

// One of the files or archives that every node gets.
struct CacheEntry {
  std::string path;
  std::string link;  // Its name in a task's working directory.
  bool is_archive = false;
};
// Throws Error if one is missing, or two have the same link.
std::vector<CacheEntry> cache_entries(const JobConf& conf);

// The first says which locale the nodes must have. The second throws Error unless this one has it.
void demand_locale(JobConf& conf, const std::string& name);
void check_locale(const JobConf& conf);

// The memory for which a node admits a task: 0 if the node is to share out its own.
std::uint64_t claimed_bytes(const JobConf& conf, TaskKind kind);
std::size_t slots_of_node(const JobConf& conf, TaskKind kind, std::size_t cores);

struct NodeResources {
  std::size_t cores = 0;
  std::uint64_t memory_bytes = 0;
};

// What the job says of a node's memory beats what was found.
NodeResources with_stated_memory(const JobConf& conf, NodeResources found);

// The settings for a task's threads and memory, where the job has not said what it may use. `peers`
// of its kind come to the node.
std::vector<std::pair<std::string, std::string>> share_of_node(const JobConf& conf, TaskKind kind,
                                                               const NodeResources& node,
                                                               std::size_t peers);

}  // namespace spillway::mapreduce
