// How wide merges may be in the memory that there is. These are pure functions, so that a forecast
// decides exactly as a sort does.
#pragma once

#include <spillway/parts.h>

#include "libsort/merge/sorted_input.h"
#include "libsort/sort/plan.h"

namespace spillway {

using SortedInputs = std::vector<std::unique_ptr<SortedInput>>;

// What no merge can use, besides the ring.
std::size_t fixed_merge_bytes(const Plan& plan);

// What is still in the ring joins the last merge unspilled, if that costs no pass and no thread.
// Each thread of that merge needs `consumer_bytes` for itself.
bool can_leave_ring(const Plan& plan, const SortedInputs& runs, std::size_t memory_bytes,
                    std::size_t consumer_bytes);

// At least 2, and otherwise at most `most` and the settings' factor.
std::size_t choose_factor(const Plan& plan, const SortedInputs& inputs, std::size_t memory_bytes,
                          std::size_t consumer_bytes, std::size_t most = SIZE_MAX);

std::vector<parts::MergeStep> plan_merges_of(const SortedInputs& inputs, std::size_t factor,
                                             bool stable);

}  // namespace spillway
