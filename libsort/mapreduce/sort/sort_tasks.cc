#include "libsort/mapreduce/sort/sort_tasks.h"

#include <unistd.h>

#include "libsort/base/at_exit.h"
#include "libsort/io/directories.h"
#include "libsort/mapreduce/sort/range_shuffle.h"
#include "libsort/mapreduce/task/task_resources.h"
#include "libsort/query/compile.h"

namespace spillway::mapreduce {
namespace {

// The files of one attempt. The driver gives them their names.
class TaskFiles final : public OutputFiles {
 public:
  TaskFiles(std::string directory, bool syncs, std::vector<WrittenFile>& written)
      : directory_(std::move(directory)), syncs_(syncs), written_(written) {}

  OutputFile& next(const std::string& partition) override {
    written_.push_back({directory_ + "/" + std::to_string(written_.size()), partition});
    return file_.emplace(OutputOptions{.path = written_.back().path, .sync = syncs_});
  }
  void end(std::uint64_t size_bytes) override { file_->commit(written_.back().bytes = size_bytes); }
  void commit() override {}

 private:
  const std::string directory_;
  const bool syncs_;
  std::vector<WrittenFile>& written_;
  std::optional<OutputFile> file_;
};

// The first half of a task brings its records in, and the second takes them out.
double fraction_of(const Progress& progress, std::uint64_t input_bytes) {
  const bool is_first_half = progress.phase == "collect" || progress.phase == "shuffle";
  const std::uint64_t total = progress.total_bytes > 0 ? progress.total_bytes : input_bytes;
  const double share =
      std::min(1.0, static_cast<double>(progress.done_bytes) / static_cast<double>(total + 1));
  return is_first_half ? share / 2 : progress.phase == "output" ? (1 + share) / 2 : 0.5;
}

void report_progress(SortRequest& request, Reporter& reporter, std::uint64_t input_bytes) {
  request.hooks.progress = [&reporter, input_bytes](const Progress& progress) {
    reporter.tick();
    reporter.set_fraction(fraction_of(progress, input_bytes));
  };
}

// Slurm may have granted less than the kernel knows of.
std::optional<std::size_t> budget_of_node(const PlannedTasks::Attempt& attempt,
                                          std::optional<std::size_t> stated) {
  const std::uint64_t node_bytes = attempt.assignment.node_memory_bytes;
  if (const std::int64_t percent = attempt.conf.get_int("spillway.sort.memory.percent", 0))
    return std::max<std::size_t>(node_bytes / 100 * percent, kLeastNodeBudgetBytes);
  if (stated || node_bytes / 2 >= Machine().free_memory_bytes() / 4) return stated;
  return std::max<std::size_t>(node_bytes / 2, kLeastNodeBudgetBytes);
}

// The driver counts the output. Only the first step reads what the user calls the input.
void add_counters(const Stats& stats, std::size_t step, Reporter& reporter) {
  constexpr std::array kOfAllSteps = {"SPILLED_RECORDS", "FILE_BYTES_READ", "FILE_BYTES_WRITTEN",
                                      "LIMITED_RECORDS"};
  constexpr std::array kOfNoTask = {"REDUCE_OUTPUT_RECORDS", "BYTES_WRITTEN", "RESUMED_RECORDS"};
  for (const auto& [name, value] : stats.counters) {
    const bool counts = step == 0 ? std::ranges::count(kOfNoTask, name) == 0
                                  : std::ranges::count(kOfAllSteps, name) > 0;
    reporter.add(kTaskCounters, name, counts ? value : 0);
  }
}

}  // namespace

Report SortTasks::run(const Attempt& attempt) {
  const double cpu_seconds = process_cpu_seconds();
  reporter_ = &attempt.reporter;
  if (plan_path_ != attempt.plan_path) load_plan(attempt);
  Answer answer;
  std::mutex mutex;
  SortRequest request = request_of_step();
  request.hooks.warn = [&](const std::string& text) {
    const std::lock_guard lock(mutex);
    answer.warnings.push_back(text);
  };
  if (const std::uint64_t bytes = attempt.assignment.node_memory_bytes;
      request.settings.memory_bytes > bytes) {
    request.hooks.warn("-S is more than the " + in_mebibytes(bytes) +
                       " that a node has for this job; lower it, or ask Slurm for more with --mem");
  }
  Stats stats = attempt.assignment.kind == TaskKind::map
                    ? map(attempt, std::move(request), answer)
                    : reduce(attempt, std::move(request), answer);
  std::erase_if(stats.spills,
                [](const SpillStats& spill) { return spill.trigger == SpillTrigger::resumed; });
  add_counters(stats, plan_.step, attempt.reporter);
  attempt.reporter.add(kTaskCounters, "CPU_MILLISECONDS",
                       static_cast<std::uint64_t>((process_cpu_seconds() - cpu_seconds) * 1000));
  return {.counters = attempt.reporter.counters(),
          .sort = std::move(stats),
          .map_location = attempt.assignment.map_location,
          .answer = encode(answer)};
}

void SortTasks::load_plan(const Attempt& attempt) {
  plan_ = decode<SortPlan>(read_small_file(attempt.plan_path, 4 * kGiB));
  if (!first_) compile(attempt);
  plan_.resolve_origins(first_->records);
  plan_path_ = attempt.plan_path;
}

void SortTasks::compile(const Attempt& attempt) {
  if (chdir(plan_.directory.c_str()) != 0)
    throw path_failure("cannot work in", plan_.directory, errno);
  FileSortOptions options = plan_.options;
  options.parsers = parsers_;
  options.parquet = parquet_;
  options.setting_names = kOptionNames;
  options.on_progress = [this](const Progress& /*progress*/) { reporter_->tick(); };
  Settings& settings = options.settings;
  const Settings of_node = engine_settings(attempt.conf);
  settings.temp_directories = of_node.temp_directories;
  if (!settings.threads) settings.threads = of_node.threads;
  settings.memory_bytes = budget_of_node(attempt, settings.memory_bytes);
  first_ = compile_request(options, plan_.job, true, kNodeBytes);
  first_->records.ordering.salt = plan_.salt;
}

SortRequest SortTasks::request_of_step() const {
  const SortRequest* step = &*first_;
  for (std::size_t passed = 0; passed < plan_.step; ++passed) step = step->next.get();
  SortRequest request = *step;
  request.merge_only = false;
  request.sharding = {};
  request.on_note = nullptr;
  request.settings.spill_block_bytes = plan_.block_bytes;
  if (plan_.step == 0) return request;
  request.inputs = plan_.inputs;
  request.records.views[0] = std::make_shared<InputView>(InputView{.key_fields = plan_.key_fields});
  return request;
}

Stats SortTasks::map(const Attempt& attempt, SortRequest request, Answer& answer) const {
  auto [split, samples] = decode<MapOrder>(attempt.assignment.order);
  RecordOptions& records = request.records;
  const bool is_right = records.result.join && split.side == 0;
  std::vector<std::string> paths;
  for (const InputPart& part : split.parts)
    paths.push_back(request.inputs.at(part.file + (is_right ? records.left_inputs : 0)));
  std::vector<InputFile> files = survey(paths, records, split.side);
  for (std::size_t file = 0; file < files.size(); ++file) files[file].part = &split.parts[file];
  records.left_inputs = is_right ? 0 : files.size();
  report_progress(request, attempt.reporter, split.bytes());

  const std::string& directory = attempt.assignment.map_output;
  make_directories(directory);
  bool is_done = false;
  const AtExit unless_done([&] {
    if (!is_done) remove_tree(directory);
  });
  FileSort sort(request, files, plan_sort(request, files), nullptr, &plan_.binding);
  sort.collect(plain_bytes(files));
  auto [run, stats] = sort.export_run(
      {.directory = directory, .samples = samples, .seed = attempt.assignment.task});
  const Header& header = sort.inputs(plan_.binding.sides.size() - 1).header();
  answer.findings = {sort.pipeline().findings().values(), header.footers_by_file(),
                     header.has_end_mark};
  answer.output_records = run.extent.records;
  answer.exported_bytes = run.stored_bytes;
  answer.samples = std::move(run.samples);
  answer.split = split;
  is_done = true;
  return std::move(stats);
}

Stats SortTasks::reduce(const Attempt& attempt, SortRequest request, Answer& answer) const {
  const auto order = decode<ReduceOrder>(attempt.assignment.order);
  const Assignment& assignment = attempt.assignment;
  request.records.left_inputs = 0;
  request.sharding = order.sharding;
  if (order.takes_reordered || order.reordered_samples) request.reordered_range = assignment.task;
  report_progress(request, attempt.reporter, 0);
  const std::vector<InputFile> no_files;
  Plan plan = plan_sort(request, no_files);
  plan.store.expected_bytes = order.range ? order.range->weight : 0;

  FileSort sort(request, no_files, std::move(plan), nullptr, &plan_.binding);
  sort.pipeline().findings().merge(order.findings);
  sort.surround_result(order.header, order.footer);
  sort.take_runs(
      [&](Engine& engine) {
        const Extent extent =
            order.range ? shuffle_range(attempt, *order.range, sort.context(), engine) : Extent();
        answer.imported_records = extent.records;
        return extent;
      },
      order.takes_reordered);
  Stats stats;
  if (order.reordered_samples) {
    ExportedRun run;
    std::tie(run, stats) = sort.export_run(
        {assignment.work_directory, plan_.syncs, *order.reordered_samples, assignment.task});
    answer.samples = std::move(run.samples);
    answer.directory = assignment.work_directory;
  } else {
    TaskFiles files(assignment.work_directory, plan_.syncs, answer.files);
    stats = sort.write(files);
  }
  answer.output_records = stats.counters.at("REDUCE_OUTPUT_RECORDS");
  return stats;
}

}  // namespace spillway::mapreduce
