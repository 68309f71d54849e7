#include <spillway/job.h>
#include <unistd.h>

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/base/system_calls.h"
#include "libsort/base/text.h"
#include "libsort/io/directories.h"
#include "libsort/mapreduce/job/input_files.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/names.h"
#include "libsort/mapreduce/job/stage.h"
#include "libsort/mapreduce/task/catalog.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/partitioners.h"
#include "libsort/mapreduce/task/task_resources.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {
namespace {

namespace fs = std::filesystem;

void check_limits(const JobConf& conf) {
  const std::int64_t limit_kib = conf.get_int("mapred.child.ulimit");
  for (const TaskKind kind : kTaskKinds) {
    const std::uint64_t bytes = task_memory_bytes(conf, kind).value_or(kUsualTaskBytes);
    const bool is_used = kind == TaskKind::map || conf.get_int("mapreduce.job.reduces") > 0;
    if (!is_used || limit_kib <= 0 || limit_kib * kKiB >= bytes) continue;
    throw conf.bad_value("mapred.child.ulimit",
                         "it is in KiB, and must be at least a task's memory of " +
                             in_mebibytes(bytes) + "; raise it, or lower -Xmx or -S");
  }
}

// A site's files describe its cluster, and are no reason to refuse a job on mounted file systems.
void check_file_system(const JobConf& conf) {
  for (const char* const key : {"fs.defaultFS", "fs.default.name"}) {
    const std::string name = get_trimmed(conf, key);
    if (name.empty() || name == "local" || name.starts_with("file:") ||
        conf.properties().at(key).layer < Layer::application) {
      continue;
    }
    throw conf.bad_value(key, "a job reads and writes mounted file systems, so it takes file:///");
  }
}

// A task runs in a directory of its own. So that `--mapper 'python3 map.py'` works all the same,
// the small files that a command names below the current directory are copied there. Links would
// let tasks write over the user's files and each other's.
void copy_named_files(JobConf& conf) {
  constexpr std::uint64_t kMostBytes = 16 * kMiB;
  for (const std::string_view key :
       {kMapperKey, kCombinerKey, kReducerKey, std::string_view("mapreduce.map.debug.script"),
        std::string_view("mapreduce.reduce.debug.script")}) {
    std::string command = conf.get(key).value_or("");
    const auto is_punctuation = [](char byte) {
      return std::string_view("\t\n'\";|&<>()=").find(byte) != std::string_view::npos;
    };
    std::replace_if(command.begin(), command.end(), is_punctuation, ' ');
    for (const std::string_view word : split(command, ' ')) {
      const fs::path path = fs::path(word).lexically_normal();
      std::error_code error;
      if (path.empty() || path.is_absolute() || *path.begin() == ".." ||
          fs::file_size(path, error) > kMostBytes || error) {
        continue;
      }
      impose(conf, std::string(kCopyPrefix) + path.string(), fs::absolute(path).string());
    }
  }
}

// Without HADOOP_LOG_DIR, logs are kept beside the output, and only if an attempt failed.
class Logs {
 public:
  explicit Logs(JobConf& conf) {
    const char* const variable = std::getenv("HADOOP_LOG_DIR");
    std::string root = conf.get(kLogsKey).value_or(variable ? variable : "");
    is_wanted_ = !root.empty();
    if (!is_wanted_) root = local_path(conf.get(kOutputKey).value_or("spillway")) + ".logs";
    impose(conf, kLogsKey, local_path(root));
    directory_ = fs::path(local_path(root)) / "userlogs" / *conf.get(kJobIdKey);
  }

  void tidy(const JobResult& result) const {
    const auto has_failed = [](const AttemptReport& attempt) {
      return attempt.outcome == Outcome::failed;
    };
    if (is_wanted_ || result.outcome == Outcome::failed ||
        std::any_of(result.attempts.begin(), result.attempts.end(), has_failed)) {
      return;
    }
    remove_tree(directory_);
    clean_up(rmdir(directory_.parent_path().c_str()));
    clean_up(rmdir(directory_.parent_path().parent_path().c_str()));
  }

 private:
  bool is_wanted_ = false;
  fs::path directory_;
};

// Returns when every process that it started has gone.
void run_tasks(InputFiles inputs, OutputCommitter& committer, const JobOptions& options,
               JobResult& result, Meter& meter) {
  JobConf& conf = result.conf;
  const Stopwatch watch;
  std::uint64_t input_bytes = 0;
  for (const Split& file : inputs.files) input_bytes += file.length;
  const std::unique_ptr<Executor> executor = make_executor(conf, input_bytes, options);
  Cluster cluster(conf, *executor);
  const Driver driver{conf, options, inputs.versions, cluster, committer, watch, result};
  SchedulerRules one_task = rules_for(conf, 1, 0);
  one_task.kinds = {.map = {.tasks = 1, .most_failures = one_task.kinds.map.most_failures}};
  JobStage planning(driver, {one_task, {std::move(inputs.files)}, true});
  if (!planning.run()) return;

  meter.begin_phase("tasks", 0);
  const JobPlan& plan = planning.reports(TaskKind::map)[0].plan;
  impose(conf, "mapreduce.job.reduces", std::to_string(plan.reduces));
  impose(conf, "mapreduce.map.output.key.class", plan.types.key);
  impose(conf, "mapreduce.map.output.value.class", plan.types.value);
  impose(conf, "mapreduce.job.maps", std::to_string(std::max<std::size_t>(plan.splits.size(), 1)));
  if (plan.split_points) {
    impose(conf, kPartitionerKey, "totalorder");
    impose(conf, "mapreduce.totalorderpartitioner.naturalorder", "false");
    cluster.broadcast(make_message("points", *plan.split_points));
  }
  cluster.broadcast(make_message("conf", conf));
  StageWork work{rules_for(conf, plan.splits.size(), plan.reduces)};
  for (const Split& split : plan.splits) work.splits.push_back({split});
  JobStage(driver, std::move(work)).run();
  meter.begin_phase("commit", 0);
}

void abort_quietly(OutputCommitter& committer, const JobOptions& options) {
  try {
    committer.abort_job();
  } catch (const std::exception& error) {
    if (options.warn) options.warn(std::string("cannot abort the job's output: ") + error.what());
  }
}

}  // namespace

JobResult run_job(const JobConf& conf, const JobOptions& options) {
  conf.check();
  check_limits(conf);
  check_file_system(conf);
  cache_entries(conf);
  if (conf.get_bool("spillway.job.total.order") && conf.is_set(kPartitionerKey)) {
    throw conf.bad_value(kPartitionerKey, "--total-order brings its own partitioner");
  }
  Meter meter;
  meter.begin_phase("plan", 0);
  InputFiles inputs = list_input_files(conf);
  JobResult result{.id = new_job_name(), .conf = conf};
  impose(result.conf, kJobIdKey, result.id);
  copy_named_files(result.conf);
  const Logs logs(result.conf);

  const std::unique_ptr<OutputCommitter> usual = make_file_committer();
  OutputCommitter& committer = options.committer ? *options.committer : *usual;
  committer.setup_job(result.conf);
  try {
    run_tasks(std::move(inputs), committer, options, result, meter);
    if (result.outcome == Outcome::succeeded) committer.commit_job();
  } catch (...) {
    abort_quietly(committer, options);
    logs.tidy(result);
    throw;
  }
  if (result.outcome != Outcome::succeeded) abort_quietly(committer, options);
  logs.tidy(result);

  meter.end_phase();
  Stats phases;
  meter.report(phases);
  result.sort.phases = phases.phases;
  result.sort.settings = engine_settings(result.conf);
  return result;
}

}  // namespace spillway::mapreduce
