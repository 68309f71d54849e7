#include <spillway/task.h>

#include <filesystem>

#include "libsort/base/machine.h"
#include "libsort/formats/hadoop/map_output_file.h"
#include "libsort/mapreduce/task/emulated_local_disks.h"
#include "libsort/mapreduce/task/input_formats.h"
#include "libsort/mapreduce/task/input_version.h"
#include "libsort/mapreduce/task/map_sort.h"
#include "libsort/mapreduce/task/task_output.h"
#include "libsort/mapreduce/task/task_resources.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {
namespace {

constexpr double kMappingShare = 0.8;  // Of a map task's progress; merging is the rest.

// 0 if it is no regular file.
std::uint64_t split_bytes(const Split& split) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(split.path, error);
  return error ? 0 : std::min(split.length, size - std::min(size, split.start));
}

// Hands the input's records to the mapper.
class MapFeed final : public Output {
 public:
  MapFeed(const DataTypes& types, Mapper& mapper, Output& output, Reporter& reporter,
          std::uint64_t expected_bytes)
      : types_(types),
        mapper_(mapper),
        output_(output),
        reporter_(reporter),
        share_per_byte_(expected_bytes == 0 ? 0
                                            : kMappingShare / static_cast<double>(expected_bytes)) {
  }

  void emit(std::string_view key, std::string_view value) override {
    check_emitted(types_, key, value, "input format");
    reporter_.tick();
    bytes_ += key.size() + value.size();
    if (++records % 64 == 0) {
      reporter_.set_fraction(
          std::min(kMappingShare, static_cast<double>(bytes_) * share_per_byte_));
    }
    mapper_.map(key, value, output_);
  }

  std::uint64_t records = 0;

 private:
  const DataTypes& types_;
  Mapper& mapper_;
  Output& output_;
  Reporter& reporter_;
  const double share_per_byte_;
  std::uint64_t bytes_ = 0;
};

void require_unchanged(const InputVersion& version) {
  if (const std::optional<std::string> change = version.find_change()) {
    throw Error(ErrorCode::io, *change);
  }
}

void map_all(TaskScope& scope, const Input& input, const InputVersion& version,
             const DataTypes& output_types, Output& output, std::uint64_t expected_bytes) {
  const DataTypes types = resolve(input.format->types());
  const std::unique_ptr<Mapper> mapper =
      make_mapper(scope, types, output_types, input.name == "text");
  MapFeed feed(types, *mapper, output, scope.reporter, expected_bytes);
  std::uint64_t bytes = 0;
  try {
    bytes = input.format->read(feed);
    mapper->finish(output);
  } catch (const Error&) {
    require_unchanged(version);  // Then that is the cause, and not the torn record that it left.
    throw;
  }
  require_unchanged(version);
  scope.reporter.add(kTaskCounters, "MAP_INPUT_RECORDS", feed.records);
  scope.reporter.add(kInputCounters, "BYTES_READ", bytes);
  scope.reporter.add(kFileSystemCounters, "FILE_BYTES_READ", bytes);
}

Stats map_and_sort(TaskScope& scope, const Input& input, const InputVersion& version,
                   const DataTypes& types, const std::string& path, std::uint64_t input_bytes) {
  Reporter& reporter = scope.reporter;
  Context context = make_context(plan_map_task(scope.conf, input_bytes), scope.conf, reporter);
  MapOutputFile file(context, path, path + ".index");
  MapSort sort(scope, types, context, repeat_table_bytes(scope.conf, input_bytes));
  context.meter.begin_phase("map", 0);
  map_all(scope, input, version, types, sort, input_bytes);
  sort.end_input();
  const std::uint64_t combine_spills = scope.conf.get_int("mapreduce.map.combine.minspills");
  reporter.add(kTaskCounters, "SPILLED_RECORDS",
               file.write(sort.engine(), {types, sort.partitions(), combine_spills}));
  EmulatedLocalDisks(scope.conf).await(path, true, file.file_bytes());
  reporter.add(kTaskCounters, "MAP_OUTPUT_MATERIALIZED_BYTES", file.file_bytes());
  reporter.add(kFileSystemCounters, "FILE_BYTES_WRITTEN", file.file_bytes() + file.index_bytes());
  return sort.engine().stats();
}

}  // namespace

MapTask::MapTask(JobConf conf, TaskOptions options)
    : conf_(std::move(conf)),
      options_(std::move(options)),
      reporter_(std::make_unique<Reporter>(conf_, options_)) {}

MapTask::~MapTask() = default;

TaskStats MapTask::run(const Split& split, const std::string& output) {
  const double cpu_seconds = process_cpu_seconds();
  const InputVersion version(split.path);
  const std::uint64_t input_bytes = split_bytes(split);
  conf_.set_bool("mapreduce.task.ismap", true);
  conf_.set("mapreduce.map.input.file", split.path);
  conf_.set("mapreduce.map.input.start", std::to_string(split.start));
  conf_.set("mapreduce.map.input.length", std::to_string(input_bytes));

  TaskScope scope(conf_, *reporter_, options_);
  const Input input = open_input(scope, split);
  const DataTypes types = map_output_types(scope, resolve(input.format->types()));
  conf_.set_map_output_types(types.key.name(), types.value.name());

  Stats sort;
  if (conf_.get_int("mapreduce.job.reduces") == 0) {
    sort.settings = engine_settings(conf_);
    const std::unique_ptr<Io> io = make_io(sort.settings.io);
    const std::unique_ptr<IoQueue> queue = io->open_queue();
    TaskOutput direct(scope, *queue, output, types, "mapper");
    map_all(scope, input, version, types, direct, input_bytes);
    reporter_->add(kTaskCounters, "MAP_OUTPUT_RECORDS", direct.commit());
  } else {
    if (output == "-") {
      throw Error(ErrorCode::invalid_argument,
                  "a map output has an index beside it, so it must be a file; with no reducers it "
                  "may be the standard output");
    }
    sort = map_and_sort(scope, input, version, types, output, input_bytes);
  }
  return final_stats(conf_, *reporter_, std::move(sort), cpu_seconds);
}

TaskProgress MapTask::progress() const { return reporter_->progress(); }

}  // namespace spillway::mapreduce
