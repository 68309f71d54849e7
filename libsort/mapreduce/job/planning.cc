#include "libsort/mapreduce/job/planning.h"

#include "libsort/mapreduce/job/sampler.h"
#include "libsort/mapreduce/task/input_formats.h"
#include "libsort/mapreduce/task/key_order.h"
#include "libsort/mapreduce/task/partitioners.h"
#include "libsort/mapreduce/task/task_output.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {
namespace {

constexpr std::string_view kMostBytesKey = "mapreduce.input.fileinputformat.split.maxsize";
constexpr std::size_t kMostSplits = 10'000'000;
constexpr std::uint64_t kLeastUnaskedBytes = 4 * kMiB;  // A smaller map is mostly its start.

// Makes once what each task will make, so that a wrong name shows before any work is done.
void try_components(TaskScope& scope, const DataTypes& types, std::uint32_t partitions,
                    bool samples) {
  if (partitions == 0) {
    const TaskOutput output(scope, plain_queue(), "/dev/null", types, "mapper");
    return;
  }
  const TaskOutput output(scope, plain_queue(), "/dev/null", reduce_output_types(scope, types),
                          "reducer");
  has_combiner(scope, types);
  sort_order(scope, types);
  grouping_order(scope, types);
  if (!samples) make_partitioner(scope, types, partitions);
}

}  // namespace

std::uint64_t split_size(const JobConf& conf, std::uint64_t total_bytes, std::size_t slots) {
  const auto shared_by = [&](std::uint64_t maps) { return (total_bytes + maps - 1) / maps; };
  std::uint64_t bytes =
      std::min(conf.get_int("fs.local.block.size"), conf.get_int(kMostBytesKey, INT64_MAX));
  if (conf.is_set("mapreduce.job.maps")) {
    bytes = std::min(bytes, shared_by(conf.get_int("mapreduce.job.maps")));
  } else if (!conf.is_set(kMostBytesKey)) {
    bytes = std::min(bytes, std::max(shared_by(slots), kLeastUnaskedBytes));
  }
  bytes = std::max<std::uint64_t>(
      {bytes, 1,
       static_cast<std::uint64_t>(conf.get_int("mapreduce.input.fileinputformat.split.minsize"))});
  if (total_bytes / bytes <= kMostSplits) return bytes;
  throw Error(ErrorCode::invalid_argument,
              "splits of " + std::to_string(bytes) + " bytes would be over the limit of " +
                  std::to_string(kMostSplits) +
                  " maps; raise mapreduce.input.fileinputformat.split.minsize");
}

void cut_into_splits(const Split& file, std::uint64_t split_bytes, std::vector<Split>& splits) {
  std::uint64_t start = 0;
  for (; file.length - start > split_bytes + split_bytes / 10; start += split_bytes) {
    splits.push_back({file.path, start, split_bytes});
  }
  splits.push_back({file.path, start, file.length - start});
}

std::vector<Split> cut_files(const TaskScope& scope, const std::vector<Split>& files,
                             std::size_t slots) {
  std::uint64_t total_bytes = 0;
  for (const Split& file : files) total_bytes += file.length;
  const std::uint64_t split_bytes = split_size(scope.conf, total_bytes, slots);
  std::vector<Split> splits;
  for (const Split& file : files) {
    const bool is_cut =
        file.length > split_bytes && splitting_of(scope, file.path) != Splitting::none;
    cut_into_splits(file, is_cut ? split_bytes : file.length, splits);
    scope.reporter.tick();
  }
  return splits;
}

JobPlan plan_job(TaskScope& scope, const std::vector<Split>& files, std::size_t slots) {
  JobPlan plan{.splits = cut_files(scope, files, slots)};
  const auto first =
      std::find_if(files.begin(), files.end(), [](const Split& file) { return file.length > 0; });
  std::optional<DataTypes> input_types;
  if (first != files.end()) input_types = resolve(open_input(scope, *first).format->types());
  const DataTypes types = map_output_types(scope, input_types);
  plan.types = names_of(types);

  const auto partitions = static_cast<std::uint32_t>(scope.conf.get_int("mapreduce.job.reduces"));
  const bool samples = partitions > 1 && scope.conf.get_bool("spillway.job.total.order");
  try_components(scope, types, partitions, samples);
  if (samples) plan.split_points = sample_split_points(scope, files, types, partitions);
  return plan;
}

}  // namespace spillway::mapreduce
