// Whole jobs, on this machine or on a Slurm cluster. docs/jobs.md describes them.
// Tasks run in child processes, so their code is built in, a plug-in or a shell command.
#pragma once

#include <spillway/task.h>

namespace spillway::mapreduce {

// Decides where attempts write, and makes what they wrote the job's output. It is called from the
// thread of run_job(). An exception fails the job, except from the two that abort.
class OutputCommitter {
 public:
  virtual ~OutputCommitter() = default;

  // `conf` has the job's id. If this throws, nothing else is called.
  virtual void setup_job(const JobConf& conf) = 0;
  // Returns the absolute path of a new directory that every node can write in.
  virtual std::string setup_task(const std::string& attempt) = 0;
  // For exactly one attempt of each task that succeeded.
  virtual void commit_task(const std::string& attempt) = 0;
  // For the other attempts. If the job is aborted, some may get neither call.
  virtual void abort_task(const std::string& attempt) = 0;
  virtual void commit_job() = 0;
  virtual void abort_job() = 0;
};

// The usual one. It refuses an output directory that exists, moves the files there when the whole
// job has succeeded, and then adds _SUCCESS. An aborted job leaves no directory.
[[nodiscard]] std::unique_ptr<OutputCommitter> make_file_committer();

struct JobProgress {
  // From 0 to 1.
  double maps = 0;
  double reduces = 0;
};

struct JobOptions {
  OutputCommitter* committer = nullptr;  // Borrowed. Null for the usual one.
  // Both are called from the thread of run_job().
  std::function<void(const JobProgress&)> progress;
  std::function<void(std::string_view warning)> warn;
  // Borrowed. Any thread or a signal handler may set it.
  const std::atomic<bool>* cancel = nullptr;
};

enum class Outcome { succeeded, failed, killed };

struct AttemptReport {
  std::string id;
  std::string node;
  Outcome outcome = Outcome::succeeded;
  // Since the job began.
  double start_seconds = 0;
  double end_seconds = 0;
};

struct JobResult {
  Outcome outcome = Outcome::succeeded;
  std::string id;
  // Why it failed: with the end of the attempt's standard error, and where its logs are.
  std::string failure;
  // Tasks that failed for good, but within the tolerated percentage. Their records are missing.
  std::vector<std::string> abandoned_tasks;
  Counters counters;                 // Of the attempts whose output counts, and the job's own.
  Stats sort;                        // Their spills and merges, and the job's phases.
  std::optional<Stats> slowest_map;  // With its timeline, if spillway.timeline is set.
  std::vector<AttemptReport> attempts;
  JobConf conf;
};

// Throws Error if the job cannot start, or its output cannot be committed. However it ends, no
// process and no scratch data is left.
[[nodiscard]] JobResult run_job(const JobConf& conf, const JobOptions& options = {});

}  // namespace spillway::mapreduce
