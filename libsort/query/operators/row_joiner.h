// Makes one row of a left one and a right one: the left's cells, then the right's without the key.
#pragma once

#include "libsort/query/operators/input_layout.h"
#include "libsort/records/printer.h"

namespace spillway {

// Each thread has its own. Slack follows the rows that it is given.
class RowJoiner {
 public:
  virtual ~RowJoiner() = default;

  // One of the two may be missing.
  virtual void join(std::optional<std::string_view> left, std::optional<std::string_view> right,
                    const Emit& emit) = 0;
};

// Borrows all.
std::unique_ptr<RowJoiner> make_row_joiner(const InputLayout& left, const InputLayout& right,
                                           const RecordOptions& options);

}  // namespace spillway
