#include "libsort/mapreduce/job/planning.h"

#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/job/sampler.h"
#include "libsort/mapreduce/task/input_formats.h"
#include "libsort/mapreduce/task/key_order.h"
#include "libsort/mapreduce/task/partitioners.h"
#include "libsort/mapreduce/task/task_output.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {
namespace {

constexpr std::string_view kMostBytesKey = "mapreduce.input.fileinputformat.split.maxsize";
constexpr std::string_view kBlockKey = "fs.local.block.size";
constexpr std::string_view kMapsKey = "mapreduce.job.maps";
constexpr std::size_t kMostSplits = 10'000'000;
constexpr std::uint64_t kLeastUnaskedBytes = 4 * kMiB;  // A smaller map is mostly its start.
// Or two for each slot. The driver starts every map, and every reduce asks each one for its share.
constexpr std::size_t kMostUnaskedMaps = 4096;
constexpr std::uint64_t kLeastRangeBytes = 256 * kMiB;

std::uint64_t share_of(std::uint64_t bytes, std::uint64_t tasks) {
  return (bytes + tasks - 1) / tasks;
}

std::uint64_t total_length(const std::vector<Split>& files) {
  std::uint64_t bytes = 0;
  for (const Split& file : files) bytes += file.length;
  return bytes;
}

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
  std::uint64_t bytes = conf.get_int(kBlockKey);
  if (!conf.is_set(kMostBytesKey) && !conf.is_set(kMapsKey)) {
    bytes = std::min(bytes, std::max(share_of(total_bytes, slots), kLeastUnaskedBytes));
    if (!conf.is_set(kBlockKey))
      bytes = std::max(bytes, share_of(total_bytes, std::max(kMostUnaskedMaps, 2 * slots)));
  }
  return stated_split_size(conf, total_bytes, bytes);
}

std::size_t reduce_count(const JobConf& conf, std::uint64_t total_bytes, std::size_t slots) {
  if (conf.is_set(kReducesKey) || !conf.get_bool("spillway.job.total.order"))
    return conf.get_int(kReducesKey);
  return std::clamp<std::uint64_t>(total_bytes / kLeastRangeBytes, 1,
                                   std::max<std::size_t>(slots, 1));
}

std::uint64_t stated_split_size(const JobConf& conf, std::uint64_t total_bytes,
                                std::uint64_t usual_bytes) {
  std::uint64_t bytes =
      std::min<std::uint64_t>(usual_bytes, conf.get_int(kMostBytesKey, INT64_MAX));
  if (conf.is_set(kMapsKey)) bytes = std::min(bytes, share_of(total_bytes, conf.get_int(kMapsKey)));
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
  const std::uint64_t split_bytes = split_size(scope.conf, total_length(files), slots);
  std::vector<Split> splits;
  for (const Split& file : files) {
    const bool is_cut =
        file.length > split_bytes && splitting_of(scope, file.path) != Splitting::none;
    cut_into_splits(file, is_cut ? split_bytes : file.length, splits);
    scope.reporter.tick();
  }
  return splits;
}

JobPlan plan_job(TaskScope& scope, const std::vector<Split>& files,
                 const ByKind<std::size_t>& slots) {
  JobPlan plan{.splits = cut_files(scope, files, slots.map),
               .reduces = reduce_count(scope.conf, total_length(files), slots.reduce)};
  const auto first =
      std::find_if(files.begin(), files.end(), [](const Split& file) { return file.length > 0; });
  std::optional<DataTypes> input_types;
  if (first != files.end()) input_types = resolve(open_input(scope, *first).format->types());
  const DataTypes types = map_output_types(scope, input_types);
  plan.types = names_of(types);

  const auto partitions = static_cast<std::uint32_t>(plan.reduces);
  const bool samples = partitions > 1 && scope.conf.get_bool("spillway.job.total.order");
  try_components(scope, types, partitions, samples);
  if (samples) plan.split_points = sample_split_points(scope, files, types, partitions);
  return plan;
}

}  // namespace spillway::mapreduce
