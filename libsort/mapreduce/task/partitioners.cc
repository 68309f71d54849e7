#include "libsort/mapreduce/task/partitioners.h"

#include "libsort/base/errors.h"
#include "libsort/engine/buffer/batch.h"
#include "libsort/formats/hadoop/java_string.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/key_fields.h"
#include "libsort/mapreduce/task/key_order.h"
#include "libsort/stored/stored_file.h"

namespace spillway::mapreduce {
namespace {

class HashPartitioner final : public Partitioner {
 public:
  explicit HashPartitioner(DataType type) : type_(std::move(type)) {}

  std::uint32_t partition(std::string_view key, std::string_view /*value*/,
                          std::uint32_t partitions) override {
    return hash_partition(type_.hash(key), partitions);
  }

 private:
  const DataType type_;
};

// Hadoop turns the key into a Java string first, which mends invalid UTF-8.
class KeyFieldPartitioner final : public Partitioner {
 public:
  KeyFieldPartitioner(DataType type, const LineOrdering& ordering)
      : type_(std::move(type)),
        specs_(ordering.keys),
        fields_(ordering.separator, ordering.locale) {}

  std::uint32_t partition(std::string_view key, std::string_view /*value*/,
                          std::uint32_t partitions) override {
    const std::string_view text = type_.print(key, printed_);
    if (specs_.empty()) return hash_partition(hash_java_string(text), partitions);
    const std::string_view mended = mend_utf8(text, mended_);
    Scratch scratch;
    std::uint32_t hash = 0;
    for (const KeySpec& spec : specs_) {
      hash = hash_java_bytes(hash, fields_.key(mended, spec));
    }
    return hash_partition(static_cast<std::int32_t>(hash), partitions);
  }

 private:
  const DataType type_;
  const std::vector<KeySpec> specs_;
  const Fields fields_;
  std::string printed_;
  std::string mended_;
};

// A key's partition is the number of split points that do not follow it.
class TotalOrderPartitioner final : public Partitioner {
 public:
  TotalOrderPartitioner(TaskScope& scope, const DataTypes& types, std::uint32_t partitions)
      : is_natural_(types.key.is_byte_string() && !types.key.is_opaque() &&
                    scope.conf.get_bool("mapreduce.totalorderpartitioner.naturalorder")),
        order_(is_natural_ ? Order() : sort_order(scope, types)),
        grouping_(is_natural_ ? std::nullopt : grouping_order(scope, types)),
        encode_(order_) {
    StoredFile file(plain_queue(), get_trimmed(scope.conf, kSplitPointsKey),
                    {.format = FileFormat::sequencefile});
    const auto refuse = [&](const std::string& cause) {
      return Error(ErrorCode::bad_input, "the split points in " + file.file().name() + " " + cause);
    };
    if (file.sequence()->header().key_class != types.key.hadoop_class()) {
      throw refuse("are not of the keys' type, " + std::string(types.key.name()));
    }
    for (Pair pair; points_.size() < partitions && file.sequence()->next(pair);) {
      if (!types.key.strip(pair.key)) throw refuse("are damaged");
      pair.key.copy(points_.append(pair.key.size()), pair.key.size());
    }
    if (points_.size() != partitions - 1 && points_.size() > 0) {
      throw refuse("must be one fewer than the " + std::to_string(partitions) + " reducers");
    }
    std::optional<Keyed> greatest;
    const Batch batch = points_.seal(schema_, greatest);
    if (points_.first_disorder()) {
      throw refuse(
          is_natural_
              ? "are not in byte order; set mapreduce.totalorderpartitioner.naturalorder=false"
              : "are not in the order of the job's comparator");
    }
    if (grouping_) {
      encode_key_.emplace(*grouping_);
      encode_point_.emplace(*grouping_);
    }
    for (const Entry* entry = batch.entries; entry != batch.end(); ++entry) {
      first_words_.push_back(order_.word(keyed_.emplace_back(batch.keyed(entry, schema_)), 0));
    }
  }

  std::uint32_t partition(std::string_view key, std::string_view /*value*/,
                          std::uint32_t /*partitions*/) override {
    const Keyed keyed = encode_(key);
    const Word first = order_.word(keyed, 0);
    // Which way a search goes is a coin toss, so the first word settles most steps with no branch.
    std::size_t before = 0;
    for (std::size_t step = std::bit_floor(keyed_.size()); step > 0; step /= 2) {
      const std::size_t probe = std::min(before + step, keyed_.size()) - 1;
      bool passes = first_words_[probe] < first;
      if (first_words_[probe] == first) [[unlikely]] {
        passes = order_.compare(keyed_[probe], keyed).sign <= 0;
      }
      before += (probe + 1 - before) & -static_cast<std::size_t>(passes);
    }
    while (grouping_ && before < keyed_.size() && is_in_group_of(before, key)) ++before;
    return static_cast<std::uint32_t>(before);
  }

 private:
  // A point may lie within a group, which must not be divided.
  bool is_in_group_of(std::size_t point, std::string_view key) {
    return grouping_->compare((*encode_point_)(keyed_[point].record), (*encode_key_)(key)).sign ==
           0;
  }

  const bool is_natural_;
  const Order order_;
  const std::optional<Order> grouping_;
  std::optional<KeyEncoder> encode_key_;
  std::optional<KeyEncoder> encode_point_;
  const Schema schema_{order_};
  KeyEncoder encode_;
  BatchBuffer points_;
  std::vector<Keyed> keyed_;
  std::vector<Word> first_words_;
};

LineOrdering partition_fields(const JobConf& conf) {
  LineOrdering ordering = parse_key_fields(conf, "mapreduce.partition.keypartitioner.options");
  if (const std::int64_t fields = conf.get_int("num.key.fields.for.partition"); fields > 0) {
    ordering.keys = {parse_key("1," + std::to_string(fields))};
  }
  return ordering;
}

}  // namespace

std::unique_ptr<Partitioner> make_partitioner(TaskScope& scope, const DataTypes& types,
                                              std::uint32_t partitions) {
  const std::string name = component_name(scope.conf, kPartitionerKey);
  if (name == "hash" || (name == "totalorder" && partitions == 1)) {
    return std::make_unique<HashPartitioner>(types.key);
  }
  if (name == "keyfield") {
    return std::make_unique<KeyFieldPartitioner>(types.key, partition_fields(scope.conf));
  }
  if (name == "totalorder")
    return std::make_unique<TotalOrderPartitioner>(scope, types, partitions);
  return find_component(scope.catalog.partitioners, scope.conf,
                        kPartitionerKey)(scope.context(types, types));
}

}  // namespace spillway::mapreduce
