// Map tasks, reduce tasks and the shuffle between them. docs/tasks.md describes them.
// Every failure is an Error, and leaves nothing under the output's name.
#pragma once

#include <spillway/job_conf.h>
#include <spillway/mapreduce.h>
#include <spillway/stats.h>

#include <vector>

namespace spillway::mapreduce {

// By group and name, which are Hadoop's.
using Counters = std::map<std::string, std::map<std::string, std::int64_t>>;

struct ShuffleMergeStats {
  // memory, threshold or stall: outputs in memory went to disk while others were fetched.
  // disk: too many runs were on disk. evict and pass: before reducing. final: into the reducer.
  std::string trigger;
  std::size_t memory_inputs = 0;
  std::size_t disk_inputs = 0;
  std::uint64_t bytes = 0;
};

struct ShuffleStats {
  std::uint64_t memory_limit_bytes = 0;
  std::uint64_t peak_memory_bytes = 0;
  std::uint64_t kept_memory_bytes = 0;  // While the reducer ran.
  std::size_t outputs_to_memory = 0;
  std::size_t outputs_to_disk = 0;
  std::size_t copiers = 0;
  std::size_t peak_copies = 0;  // At one time.
  std::vector<ShuffleMergeStats> merges;
};

struct TaskStats {
  Counters counters;
  std::string status;  // The last that user code set.
  Stats sort;          // Its spills, merges and phases.
  std::optional<ShuffleStats> shuffle;
  JobConf conf;  // With the choices that the task made.
};

struct TaskProgress {
  std::uint64_t activity = 0;  // Grows whenever the task does anything.
  double fraction = 0;         // An estimate.
  std::string status;
};

struct TaskOptions {
  // Adds user code from this program, as a plug-in's function does.
  std::function<void(Registry&)> plugin;
  // Takes each line that a shell command writes to its standard error, and notes of failed
  // fetches. It is called from any thread, but from one at a time.
  std::function<void(std::string_view line)> log;
};

class Reporter;

class MapTask {
 public:
  explicit MapTask(JobConf conf, TaskOptions options = {});
  ~MapTask();

  // Writes an IFile and OUTPUT.index, or the output format if there are no reducers. Call it once.
  TaskStats run(const Split& split, const std::string& output);
  // For any thread.
  [[nodiscard]] TaskProgress progress() const;

 private:
  JobConf conf_;
  TaskOptions options_;
  std::unique_ptr<Reporter> reporter_;
};

// Where a reduce task's inputs are: files with their index beside them, or URLs of the form
// http://HOST:PORT/mapOutput?job=JOB&map=ID. Several threads call it at once.
class MapOutputs {
 public:
  virtual ~MapOutputs() = default;
  [[nodiscard]] virtual std::size_t size() const = 0;
  // Blocks for a map whose output exists and has not been given yet. Nothing when all have been,
  // or after cancel().
  virtual std::optional<std::size_t> take() = 0;
  // Where that map's output is now. Empty if the job goes without it.
  virtual std::string locate(std::size_t map) = 0;
  // A fetch has failed for the last time. Returns true if take() will give the map again.
  virtual bool give_back(std::size_t map, const std::string& location) = 0;
  virtual void cancel() = 0;
};

class ReduceTask {
 public:
  // `secret` signs the requests for URLs.
  explicit ReduceTask(JobConf conf, std::string secret = "", TaskOptions options = {});
  ~ReduceTask();

  // Call one of them, once. A URL in the list may name several maps, as in map=A,B.
  TaskStats run(std::uint32_t partition, const std::vector<std::string>& map_outputs,
                const std::string& output);
  TaskStats run(std::uint32_t partition, MapOutputs& map_outputs, const std::string& output);
  // For any thread.
  [[nodiscard]] TaskProgress progress() const;

 private:
  JobConf conf_;
  std::string secret_;
  TaskOptions options_;
  std::unique_ptr<Reporter> reporter_;
};

struct ShuffleServerOptions {
  // The output of the map ID is the file ID, ID.out or ID/file.out in it, with its index.
  std::string directory;
  std::string secret;
  std::string host = "127.0.0.1";
  int port = 0;  // 0 takes any that is free.
  // As TaskOptions::log, for the requests that are refused or fail.
  std::function<void(std::string_view line)> log;
};

// Serves map outputs by Hadoop's shuffle protocol, from its own threads, until it is destroyed.
class ShuffleServer {
 public:
  ShuffleServer(const JobConf& conf, ShuffleServerOptions options);
  ~ShuffleServer();

  [[nodiscard]] int port() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace spillway::mapreduce
