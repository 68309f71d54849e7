// How the library's callers' records, comparators and combiners enter the engine.
#pragma once

#include <spillway/sorter.h>

#include "libsort/base/errors.h"
#include "libsort/engine/buffer/adder.h"
#include "libsort/engine/merge/sliced_merge.h"
#include "libsort/records/pair_layout.h"

namespace spillway {

class PairRules {
 public:
  // Then every number is a partition, and a record starts with four bytes of it.
  static constexpr std::uint64_t kAnyPartitions = std::uint64_t{1} << 32;

  explicit PairRules(std::uint64_t partitions, Columns key_columns = {},
                     CombineFunction combine = {});
  PairRules(const PairRules&) = delete;  // Not movable either: the schema points into it.
  PairRules& operator=(const PairRules&) = delete;

  [[nodiscard]] const PairLayout& layout() const { return layout_; }
  [[nodiscard]] std::uint64_t partitions() const { return partitions_; }
  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] MergeRules merge_rules(std::uint64_t limit = UINT64_MAX) const {
    return {schema_, combiner_.get(), limit};
  }

  // Returns the bytes that it takes. Throws Error (invalid_argument or limit).
  std::size_t check(const Record& record) const {
    require(record.partition < partitions_, "the partition is not below the number of partitions");
    const std::size_t size = layout_.record_bytes(record.key, record.value);
    // The sum of absurd sizes may have wrapped.
    const std::size_t most = std::max({size, record.key.size(), record.value.size()});
    if (most > kMaxRecordBytes) check_record_bytes(most);
    return size;
  }
  void write(char* place, const Record& record) const {
    layout_.write(place, record.key, record.value);
    layout_.set_partition(place, record.partition);
  }
  void add(Adder& adder, const Record& record) const {
    write(adder.add(check(record)), record);
    adder.flush_if_long();
  }
  [[nodiscard]] Record read(std::string_view stored) const {
    return {layout_.key(stored), PairLayout::value(stored), layout_.partition(stored)};
  }
  // The start of the order's words for that key or, without one, for all of the partition.
  [[nodiscard]] KeyPrefix prefix_of(std::uint32_t partition,
                                    const std::optional<std::string>& key) const;

 private:
  const std::uint64_t partitions_;
  const PairLayout layout_;
  const Order order_;
  const Schema schema_{order_};
  const std::unique_ptr<Combiner> combiner_;
};

}  // namespace spillway
