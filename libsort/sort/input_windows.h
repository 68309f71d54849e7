// The window of a compressed input is how much plain data its decoder holds. The writer chose it,
// and `zstd --long` chooses up to 2 GiB, so the plan must know of it.
#pragma once

#include "libsort/sort/input_survey.h"
#include "libsort/sort/plan.h"

namespace spillway {

// Whether a window of this codec's can be more than any plan provides for unasked.
bool may_have_long_window(const Codec* codec);

// The largest window that the first frames of the files, and of a peeked pipe, ask for.
WindowDemand find_largest_window(std::span<const InputFile> files);

// Passes on `decoded`, whose decoder was given one part in `budget_share` of the budget. If that
// proves too little, the error ends with the budget that would do.
std::shared_ptr<ByteSource> with_budget_advice(std::shared_ptr<ByteSource> decoded,
                                               const Codec& codec, const Plan& plan,
                                               std::size_t budget_share);

}  // namespace spillway
