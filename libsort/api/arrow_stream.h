#pragma once

#include <spillway/arrow.h>

namespace spillway::detail {

// sort_arrow(), with an output that keeps `host` for as long as its sorter lives.
void sort_stream(ArrowArrayStream* input, const ArrowSortOptions& options, ArrowArrayStream* output,
                 std::shared_ptr<void> host);

}  // namespace spillway::detail
