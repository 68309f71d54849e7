#include "libsort/task/combining.h"

#include "libsort/base/errors.h"
#include "libsort/task/groups.h"
#include "libsort/task/user_code.h"

namespace spillway::mapreduce {
namespace {

class CombinedRecords final : public Output {
 public:
  CombinedRecords(const TaskRecords& records, const std::function<void(std::string_view)>& write)
      : records_(records), write_(write) {}

  void emit(std::string_view key, std::string_view value) override {
    check_emitted(records_.types, key, value, "combiner");
    const PairLayout& layout = records_.layout;
    const std::size_t size = layout.record_bytes(key, value);
    if (size > kMaxRecordBytes) {
      throw Error(ErrorCode::limit, "the combiner made a record over the limit of 2 GiB");
    }
    Place& place = places_[count % 2];
    place.bytes.grow_to(size);
    layout.write(place.bytes.data(), key, value);
    layout.set_partition(place.bytes.data(), partition);
    const Keyed keyed = place.encode({place.bytes.data(), size});
    if (count++ > 0 && records_.order.compare(previous_, keyed).sign > 0) throw disorder(key);
    previous_ = keyed;
    write_(keyed.record);
  }

  std::uint32_t partition = 0;
  std::uint64_t count = 0;

 private:
  struct Place {
    KeyEncoder encode;
    Pages bytes;
  };

  [[nodiscard]] Error disorder(std::string_view key) const {
    const auto shown = [&](std::string_view bare) {
      std::string scratch;
      return in_quotes(records_.types.key.print(bare, scratch));
    };
    return {ErrorCode::user_code, "the combiner emitted the key " + shown(key) + " after " +
                                      shown(records_.layout.key(previous_.record)) +
                                      "; a combiner must keep its keys, and their order"};
  }

  const TaskRecords& records_;
  const std::function<void(std::string_view)>& write_;
  // They take turns, so that the record before stays to be compared with.
  std::array<Place, 2> places_{{{KeyEncoder(records_.order)}, {KeyEncoder(records_.order)}}};
  Keyed previous_;
};

}  // namespace

TaskRecords::TaskRecords(TaskScope& scope, DataTypes its_types, std::uint32_t partitions)
    : types(std::move(its_types)), layout(partitions), order(record_order(scope, types, layout)) {}

// A command's output lags behind its input, so only a combiner for each partition tells them apart.
void Combining::rewrite(RangeCursor& cursor, const std::function<void(std::string_view)>& write) {
  Groups groups(cursor, records_.layout, nullptr, scope_.reporter);
  CombinedRecords combined(records_, write);
  while (!groups.at_end()) {
    const std::unique_ptr<Reducer> combiner = make_combiner(scope_, records_.types);
    combined.partition = groups.partition();
    while (!groups.at_end() && groups.partition() == combined.partition) {
      team_.throw_if_failed();
      groups.reduce_one(*combiner, combined);
    }
    combiner->finish(combined);
  }
  scope_.reporter.add(kTaskCounters, "COMBINE_INPUT_RECORDS", cursor.given());
  scope_.reporter.add(kTaskCounters, "COMBINE_OUTPUT_RECORDS", combined.count);
}

}  // namespace spillway::mapreduce
