// What mappers learn from rows as they pass: how wide a column's numbers are, which currency and
// decimal mark they have, and which paths of JSON occur.
//
// Threads share these. Processes that each see some of the rows exchange them as numbers, so that
// all write the same types, and rows that contradict each other are refused as on one machine.
#pragma once

#include <functional>

#include "libsort/formats/jsonl/path_check.h"
#include "libsort/keys/cell_values.h"

namespace spillway {

class FindingList {
 public:
  // A null pointer adds nothing. `name` is the column's, and `use` as in mixed_currencies().
  void add_mark(const NumberSpelling& spelling, const std::string& name);
  void add_currency(const SharedCurrency& currency, const std::string& name, std::string_view use);
  void add_census(const std::shared_ptr<Census>& census, const std::string& name);
  void add_paths(const std::shared_ptr<PathCheck>& check);

  [[nodiscard]] std::vector<std::uint64_t> values() const;
  // Takes those of another process. Throws Error (bad_input) if they contradict these.
  void merge(std::span<const std::uint64_t> values) const;

 private:
  struct Finding {
    std::function<std::uint64_t()> get;
    std::function<void(std::uint64_t)> merge;
  };

  template <typename Value>
  void add_greatest(std::shared_ptr<std::atomic<Value>> value);
  // It is 0 until it is known.
  template <typename Value>
  void add_agreed(std::shared_ptr<std::atomic<Value>> value,
                  std::function<Error(Value, Value)> refusal);

  std::vector<Finding> findings_;
};

}  // namespace spillway
