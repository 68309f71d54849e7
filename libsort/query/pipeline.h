// Puts together what the options ask of the engine: a mapper, an order, a combiner and a printer.
//
//   input ─► mapper ─► sort by the order, with the combiner ─► printer ─► result
//
// Where the result is wanted in another order than the one that found its repeats, the printed
// records are sorted once more, by a number.
#pragma once

#include "libsort/engine/merge/sliced_merge.h"
#include "libsort/query/operators/keying.h"
#include "libsort/query/operators/summary.h"

namespace spillway {

// Inputs that share a layout and a header. A join has two sides, the right one first.
struct Side {
  InputLayout& layout;
  const InputFormat& format;
  const Header& header;
};

// Whether the options can make use of inputs that are sorted already. Otherwise they are sorted.
bool can_merge(const RecordOptions& options);
// Whether the records pass through a mapper.
bool maps_records(const RecordOptions& options);
// Whether the printed records are sorted once more.
bool sorts_twice(const RecordOptions& options);
// The limit of the engine that reads the input.
std::uint64_t first_limit(const RecordOptions& options);

class Pipeline {
 public:
  // The key of a merge's record in the second sort. They come in order.
  using SecondKey = std::function<std::uint64_t(std::string_view record)>;

  // Borrows the options and what the sides refer to, and takes the first one's order.
  Pipeline(const RecordOptions& options, std::span<const Side> sides, bool merges,
           const std::string& temp_directory);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  // They have the options' limit, unless that is for groups or for the second sort.
  [[nodiscard]] const MergeRules& rules() const { return rules_; }
  [[nodiscard]] const MapperFactory& mappers(std::size_t side) const { return mappers_[side]; }
  [[nodiscard]] const PrinterFactory& printers() const { return printers_; }
  // The memory of one thread's printer and combiner, with their copies of the longest record.
  [[nodiscard]] std::size_t printer_bytes(std::size_t longest_record_bytes) const {
    return printer_bytes_ + record_copies_ * longest_record_bytes;
  }
  // Empty if the result is in the order of the rules.
  [[nodiscard]] const SecondKey& second_key() const { return second_key_; }
  // All that goes on top of the result, unless that is the last side's header as it is.
  [[nodiscard]] const std::optional<std::string>& header();

 private:
  void use_preset(const Side& side);
  void use_join(const Side& right, const Side& left, const std::string& temp_directory);
  void use_summary(const Side& side);
  void use_records(const Side& side, bool merges);
  void add_second_sort();

  const RecordOptions& options_;
  const Side shown_;  // The side whose header is kept.
  Order order_;
  Schema schema_{order_};
  std::optional<Summary> summary_;
  std::unique_ptr<Combiner> combiner_;
  MergeRules rules_{schema_};
  std::array<MapperFactory, 2> mappers_;
  PrinterFactory printers_;
  std::size_t printer_bytes_ = 0;
  std::size_t record_copies_ = 0;
  SecondKey second_key_;
  std::optional<std::string> names_;  // Stand in for the header's rows.
  std::optional<std::string> header_;
};

}  // namespace spillway
