#include "libsort/mapreduce/job/sampler.h"

#include <random>

#include "libsort/engine/engine.h"
#include "libsort/formats/hadoop/sequence_writer.h"
#include "libsort/mapreduce/job/job_keys.h"
#include "libsort/mapreduce/task/combining.h"
#include "libsort/mapreduce/task/conversion.h"
#include "libsort/mapreduce/task/input_formats.h"
#include "libsort/mapreduce/task/input_version.h"
#include "libsort/mapreduce/task/task_resources.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::mapreduce {
namespace {

constexpr std::uint64_t kProbeBytes = 16 * kKiB;
constexpr std::uint64_t kLeastProbes = 400;
constexpr std::uint64_t kProbesPerPartition = 40;
constexpr double kMostUnsplitBytes = 4.0 * kGiB;  // Decoded from all files that cannot be split.

class SampledKeys final : public Output {
 public:
  SampledKeys(TaskScope& scope, const DataTypes& types)
      : records_(scope, types, 1),
        context_(make_context(make_plan(settings(scope.conf), {.adders = 1}), scope.conf,
                              scope.reporter)),
        engine_(context_, {records_.schema}) {}

  void emit(std::string_view key, std::string_view value) override {
    check_emitted(records_.types, key, value, "mapper");
    const PairLayout& layout = records_.layout;
    layout.write(engine_.adder().add(layout.record_bytes(key, "")), key, "");
    ++count_;
  }

  // A partition starts at a new key, and takes its share of what those before it have left. So a
  // key that fills more than one share leaves no partition empty.
  std::string split_points(std::uint32_t partitions) {
    std::string file;
    StringSink sink(file);
    const DataType& type = records_.types.key;
    SequenceWriter writer(sink, {type.hadoop_class(), DataType("null").hadoop_class()});
    engine_.finish(0);
    MergedRecords merged = engine_.records();
    std::string point;
    std::uint64_t begun_at = 0;
    std::uint32_t left = partitions;
    for (std::string_view record; left > 1 && merged.next(record);) {
      const std::uint64_t before = merged.given() - 1;
      const bool starts = !merged.repeats() && (before - begun_at) * left >= count_ - begun_at;
      if (!starts && merged.given() < count_) continue;
      DataType::PrefixBuffer prefix;
      const std::string_view key = records_.layout.key(record);
      writer.append({point.assign(type.prefix(key, prefix)).append(key), ""});
      begun_at = before;
      --left;
    }
    for (; left > 1 && count_ > 0; --left) writer.append({point, ""});
    writer.finish();
    return file;
  }

 private:
  static Settings settings(const JobConf& conf) {
    Settings chosen{.memory_bytes = 32 * kMiB, .threads = 1};
    chosen.temp_directories = engine_settings(conf).temp_directories;
    return chosen;
  }

  const TaskRecords records_;
  Context context_;
  Engine engine_;
  std::uint64_t count_ = 0;
};

// Reads pieces of the input into one mapper, for as long as their types stay the same.
class SampleFeed final : private Output {
 public:
  SampleFeed(TaskScope& scope, const DataTypes& types, Output& output)
      : scope_(scope), types_(types), output_(output) {}

  void read(const Split& split, double share = 1, double most_bytes = kMostUnsplitBytes) {
    const Input input = open_input(scope_, split);
    const DataTypes input_types = resolve(input.format->types());
    if (!mapper_ || input_types_ != input_types) {
      finish();
      input_types_ = input_types;
      mapper_ = make_mapper(scope_, input_types, types_, input.name == "text");
    }
    draw_ = std::bernoulli_distribution(std::min(share, 1.0));
    left_bytes_ = most_bytes;
    try {
      input.format->read(*this);
    } catch (const Enough&) {
      // An input format has no other way to stop.
    }
  }

  void finish() {
    if (mapper_) std::exchange(mapper_, nullptr)->finish(output_);
  }

  std::mt19937_64 random;  // Its seed is fixed, so that a job gives the same parts every time.

 private:
  struct Enough {};

  void emit(std::string_view key, std::string_view value) override {
    scope_.reporter.tick();
    if (draw_(random)) mapper_->map(key, value, output_);
    if ((left_bytes_ -= static_cast<double>(key.size() + value.size() + 1)) < 0) throw Enough();
  }

  TaskScope& scope_;
  const DataTypes& types_;
  Output& output_;
  std::optional<DataTypes> input_types_;
  std::unique_ptr<Mapper> mapper_;
  std::bernoulli_distribution draw_;
  double left_bytes_ = 0;
};

}  // namespace

std::string sample_split_points(TaskScope& scope, const std::vector<Split>& files,
                                const DataTypes& types, std::uint32_t partitions) {
  std::uint64_t total_bytes = 1;
  for (const Split& file : files) total_bytes += file.length;
  const std::uint64_t probes = std::max(kLeastProbes, kProbesPerPartition * partitions);
  const std::uint64_t stride = std::max(total_bytes / probes, kProbeBytes);
  const double share = static_cast<double>(kProbeBytes) / static_cast<double>(stride);
  const double unsplit_share = kMostUnsplitBytes / static_cast<double>(total_bytes);

  SampledKeys keys(scope, types);
  JobConf conf = scope.conf;
  TaskScope own_scope(conf, scope.reporter, {});
  SampleFeed feed(own_scope, types, keys);
  std::uint64_t mapper_bytes = 0;
  for (const Split& file : files) {
    if (file.length == 0 && !misreports_size(file.path)) continue;
    // A mapper may look at its file's name. Files too small to move a bound share one all the same.
    if (mapper_bytes == 0 || mapper_bytes + file.length > total_bytes / probes) {
      feed.finish();
      impose(conf, "mapreduce.map.input.file", file.path);
      mapper_bytes = 0;
    }
    mapper_bytes += file.length;
    // Ranges of a format with blocks own a whole block or nothing, so it takes many to be fair.
    const Splitting splitting =
        file.length < stride ? Splitting::none : splitting_of(scope, file.path);
    const bool has_blocks = splitting == Splitting::by_blocks;
    if (stride == kProbeBytes || splitting == Splitting::none ||
        (has_blocks && total_bytes < kGiB / 4)) {
      feed.read(file, share / std::min(unsplit_share, 1.0),
                std::max(unsplit_share * static_cast<double>(file.length), 1.0 * kProbeBytes));
      continue;
    }
    const std::uint64_t widening =
        has_blocks ? std::min<std::uint64_t>(64, stride / kProbeBytes) : 1;
    const std::uint64_t bytes = kProbeBytes * widening;
    for (std::uint64_t start = 0; start < file.length; start += stride) {
      feed.read({file.path, start + feed.random() % (stride - bytes + 1), bytes},
                1.0 / static_cast<double>(widening));
    }
  }
  feed.finish();
  return keys.split_points(partitions);
}

}  // namespace spillway::mapreduce
