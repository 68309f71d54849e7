// Streams of Arrow batches that are in order already, as the inputs of a merge.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include <spillway/arrow.h>
#include "libsort/base/meter.h"
#include "libsort/engine/merge/sorted_input.h"
#include "libsort/formats/arrow/row_format.h"

namespace spillway::detail {

// Its columns are neither nested nor encoded, since several are read at once.
struct SortedBatches {
  // Gives the next batch, or false at the end. It is called on any thread, but on one at a time.
  using Next = std::function<bool(ArrowArray*)>;

  std::string name;
  std::function<Next()> open;  // Is not called until the merge needs it.
  std::uint64_t size_bytes = 0;
  std::size_t memory_bytes = 0;  // While it is open.
};

// Its source throws Error (bad_input) at a row that is out of order. Borrows all but the batches.
std::unique_ptr<SortedInput> make_sorted_input(SortedBatches batches,
                                               const columnar::RowFormat& format,
                                               const Schema& schema, Meter& meter);

}  // namespace spillway::detail
