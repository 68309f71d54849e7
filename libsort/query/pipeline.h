// Puts together what the options ask of the engine: a mapper, an order, a combiner and a printer.
//
//   input ─► mapper ─► sort by the order, with the combiner ─► printer ─► result
//
// Where the result is wanted in another order than the one that found its repeats, the printed
// records are sorted once more, by a number.
#pragma once

#include "libsort/engine/merge/sliced_merge.h"
#include "libsort/engine/plan.h"
#include "libsort/query/operators/findings.h"
#include "libsort/query/operators/summary.h"
#include "libsort/query/record_options.h"
#include "libsort/query/result_table.h"

namespace spillway {

// Whether the options can make use of inputs that are sorted already. Otherwise they are sorted.
bool can_merge(const RecordOptions& options);

// Whether the records pass through a mapper.
bool maps_records(const RecordOptions& options);

// Whether the printed records are sorted once more.
bool sorts_twice(const RecordOptions& options);

// The limit of the engine that reads the input.
std::uint64_t first_limit(const RecordOptions& options);

// Nothing unless some records may be packed.
std::optional<Packing> packing_of(const RecordOptions& options);

// Fills in what the operators demand of a plan.
void add_demands(const RecordOptions& options, Demands& demands);

class Pipeline {
 public:
  // The key of a merge's record in the second sort. Thread-safe.
  using SecondKey = std::function<std::uint64_t(std::string_view record)>;

  struct Setting {
    bool merges = false;
    Summary::Memory cache;  // Its bytes are 0 where records must pass one by one.
    std::string temp_directory;
    const HilbertOrder* curve = nullptr;  // Borrowed. For the columns of --cluster-by.
  };

  // Borrows all but the setting. `header` is that of the last side, which is the one that is kept.
  Pipeline(const RecordOptions& options, std::span<const Side> sides, const Header& header,
           const Setting& setting);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  // They have the options' limit, unless that is for groups or for the second sort.
  [[nodiscard]] const MergeRules& rules() const { return rules_; }
  [[nodiscard]] const Keying& keying(std::size_t side) const { return keyings_[side]; }
  [[nodiscard]] const MapperFactory& mappers(std::size_t side) const { return mappers_[side]; }
  // After the last record: adds what the mappers have left, and returns how many records that is.
  std::uint64_t flush(Adder& adder) { return summary_ ? summary_->flush(adder) : 0; }
  [[nodiscard]] const PrinterFactory& printers() const { return printers_; }
  // The memory of one thread's printer and combiner, with their copies of the longest record.
  [[nodiscard]] std::size_t printer_bytes(std::size_t longest_record_bytes) const {
    return printer_bytes_ + record_copies_ * longest_record_bytes;
  }
  // Empty if the result is in the order of the rules.
  [[nodiscard]] const SecondKey& second_key() const { return second_key_; }
  // If set, it gives the keys instead, by the places of the records in the merge.
  [[nodiscard]] const std::optional<RandomKeys>& second_shuffle() const { return second_shuffle_; }

  // All that goes above the result, and below it. Later inputs may still add to them.
  [[nodiscard]] std::string header() const;
  [[nodiscard]] std::string footer() const;

  // What the mappers learn from the rows. The list is alike in every process with this binding.
  [[nodiscard]] FindingList findings() const;

  // Its censuses are complete once all input has been read.
  [[nodiscard]] const ResultTable& result() const { return result_; }

 private:
  std::vector<CellOrder> add_column_keys(std::size_t number);
  const LineOrdering* add_row_keys();
  void add_censuses(std::size_t number);
  void describe_input_rows();
  void use_preset();
  void use_join(const std::string& temp_directory);
  void use_summary(const Summary::Memory& memory);
  void use_records(const Setting& setting);
  void add_second_sort();

  const RecordOptions& options_;
  const std::span<const Side> sides_;
  const Header& header_;
  const HilbertOrder* const curve_;
  std::vector<SharedCurrency> currencies_;  // By key.
  std::array<Keying, 2> keyings_;
  Order order_;
  const std::optional<Packing> packing_ = packing_of(options_);
  Schema schema_{order_};
  std::optional<Summary> summary_;
  std::unique_ptr<Combiner> combiner_;
  MergeRules rules_{schema_};
  std::array<MapperFactory, 2> mappers_;
  PrinterFactory printers_;
  std::size_t printer_bytes_ = 0;
  std::size_t record_copies_ = 0;
  SecondKey second_key_;
  std::optional<RandomKeys> second_shuffle_;
  std::optional<std::string> names_;  // Stand in for the header's rows.
  ResultTable result_;
};

}  // namespace spillway
