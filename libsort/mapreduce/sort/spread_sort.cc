#include "libsort/mapreduce/sort/spread_sort.h"

#include <filesystem>

#include "libsort/base/at_exit.h"
#include "libsort/base/system_calls.h"
#include "libsort/io/directories.h"
#include "libsort/io/paths.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/names.h"
#include "libsort/mapreduce/sort/sort_step.h"
#include "libsort/mapreduce/sort/sort_tasks.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/query/compile.h"
#include "libsort/query/sinks/shard_names.h"

namespace spillway::mapreduce {
namespace {

// What is missing is left for the sort to report.
bool is_stream(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 &&
         (!follow_links(path) || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)));
}

void refuse_streams(const FileSortOptions& options, const JobFormats& formats) {
  for (const InputList& list : formats.inputs) {
    for (const std::string& path : list.paths) {
      if (path != "-" && !is_stream(path) && !misreports_size(path)) continue;
      throw UsageError("--executor needs inputs that every node can open and read in parts, but " +
                       input_name(path) + " is a stream; save it in a file first");
    }
  }
  if (options.output && !is_stream(*options.output)) return;
  throw UsageError("--executor needs files that the nodes can write, and " +
                   (options.output ? in_quotes(*options.output) : "the standard output") +
                   " is a stream; name them, as in -o 'sorted/part-%05d.csv'");
}

// A pattern or a directory asks for shards, even if nothing says how many.
void settle_options(FileSortOptions& options) {
  refuse_together(options.resume.has_value(), "--executor", "--resume",
                  "the work of a lost node is run again by itself");
  const std::string output = options.output.value_or("");
  if (!options.shards && !options.shard_size &&
      (ShardNames::is_pattern(output) || output.ends_with('/') || is_directory(output)))
    options.shard_size = kAnyShardSize;
  if (std::optional<std::size_t>& memory = options.settings.memory_bytes)
    memory = std::max(*memory, kLeastNodeBudgetBytes);
}

// The driver spills nothing, and need not have the nodes' directories.
FileSortOptions for_driver(FileSortOptions options) {
  options.settings.temp_directories.clear();
  options.settings.emulated_disks.clear();
  return options;
}

// Beside the output, so that the finished files only have to be linked.
std::string work_directory(const SortRequest& last, const std::string& job) {
  const std::string path = last.output.path.value_or("");
  const std::string name = "/.spillway-" + job;
  if (last.sharding.data_set_suffix) return directory_of(real_path(local_path(path))) + name;
  return local_path(last.sharding.is_set() ? ShardNames(path).directory()
                                           : directory_of(target_name(path))) +
         name;
}

SortPlan plan_of(const FileSortOptions& options, const JobFormats& formats,
                 const SortRequest& request) {
  SortPlan plan{options, formats, request.records.ordering.salt, std::filesystem::current_path()};
  plan.options.random_source.reset();
  if (options.shuffle) plan.options.seed = request.records.result.seed;
  for (std::size_t list = 0; list < formats.inputs.size(); ++list) {
    if (const auto& view = request.records.views[formats.inputs.size() - 1 - list])
      plan.job.inputs[list].survey = view->survey;
  }
  return plan;
}

void publish(const SortStep::Result& written, OutputFiles& output, JobResult& result) {
  auto& counters = result.counters[std::string(kTaskCounters)];
  counters["REDUCE_OUTPUT_RECORDS"] = static_cast<std::int64_t>(written.records);
  for (const WrittenFile& file : written.files) {
    output.next(file.partition).adopt(file.path, file.bytes);
    output.end(file.bytes);
    counters["BYTES_WRITTEN"] += static_cast<std::int64_t>(file.bytes);
  }
  output.commit();
}

}  // namespace

SpreadSort::SpreadSort(FileSortOptions options, JobConf conf)
    : options_(std::move(options)), conf_(std::move(conf)) {
  conf_.check();
  settle_options(options_);
  options_.on_progress = [this, show = options_.on_progress](const Progress& progress) {
    if (cancel_ != nullptr && *cancel_)
      throw Error(ErrorCode::cancelled, "the sort was interrupted");
    if (show) show(progress);
  };
  formats_ = settle_formats(options_);
  refuse_streams(options_, formats_);
  request_ = compile_request(for_driver(options_), formats_, true, kNodeBytes);
  request_.merge_only = false;  // A stable sort of inputs that are in order gives their merge.
}

void SpreadSort::set_up_job(JobResult& result, const std::string& directory) const {
  std::map<std::string, std::string> settings = {
      {std::string(kJobIdKey), result.id},
      {std::string(kOutputKey), directory},
      {std::string(kLogsKey), local_path(conf_.get(kLogsKey).value_or(directory))},
      {std::string(kReducesKey), "1"},
      {std::string(kSharedKey), directory},
      {"mapreduce.job.jvm.numtasks", "-1"},
      {"mapreduce.tasktracker.map.tasks.maximum", "1"},
      {"mapreduce.tasktracker.reduce.tasks.maximum", "1"}};
  for (const std::string& path : options_.settings.temp_directories)
    add_path(settings["mapreduce.cluster.local.dir"], path);
  if (!conf_.is_set("spillway.job.program")) settings["spillway.job.program"] = own_program();
  replace_settings(result.conf, settings);
  demand_locale(result.conf, options_.locale);
}

JobResult SpreadSort::run(const std::atomic<bool>& cancel) {
  cancel_ = &cancel;
  Meter meter;
  meter.begin_phase("plan", 0);
  JobResult result{.id = new_job_name(), .conf = conf_};
  const std::vector<InputFile> inputs = survey(request_);
  InputVersions versions;
  for (const std::string& path : request_.inputs) versions.try_emplace(path, path);
  const std::unique_ptr<OutputFiles> output = open_output_files(request_, inputs);
  std::optional<SortStep> step(request_);

  const std::string directory = work_directory(request_.last(), result.id);
  set_up_job(result, directory);
  const std::unique_ptr<OutputCommitter> committer = make_file_committer();
  committer->setup_job(result.conf);
  // The files are published from where their tasks have left them, and then that goes.
  const AtExit remove_directory([&] { committer->abort_job(); });
  std::filesystem::permissions(directory, std::filesystem::perms::owner_all);
  SortStep::Result written;
  {
    const JobOptions options{.warn =
                                 [&](std::string_view text) {
                                   if (options_.on_warning) options_.on_warning(std::string(text));
                                 },
                             .cancel = &cancel};
    const Stopwatch watch;
    const std::unique_ptr<Executor> executor =
        make_executor(result.conf, step->input_bytes(), options);
    Cluster cluster(result.conf, *executor);
    const Driver driver{result.conf, options, versions, cluster,
                        *committer,  watch,   result,   conf_.is_set(kLogsKey)};
    SortJob job{driver,    versions,
                request_,  plan_of(options_, formats_, request_),
                directory, options_.on_progress,
                *output};
    if (conf_.is_set(kReducesKey))
      job.stated_ranges = std::max<std::int64_t>(conf_.get_int(kReducesKey), 1);
    job.plan.syncs = executor->is_remote();
    meter.begin_phase("tasks", 0);
    for (written = step->run(job); step->request().next; written = step->run(job)) {
      step.emplace(step->next_request(written));
      ++job.plan.step;
    }
    meter.begin_phase("commit", 0);
  }
  step.reset();  // With no other thread left, no signal can be taken in the middle of the commit.
  if (cancel) throw Error(ErrorCode::cancelled, "the sort was interrupted");
  publish(written, *output, result);

  meter.end_phase();
  Stats phases;
  meter.report(phases);
  result.sort.phases = phases.phases;
  result.sort.settings.temp_directories = options_.settings.temp_directories;
  return result;
}

}  // namespace spillway::mapreduce
