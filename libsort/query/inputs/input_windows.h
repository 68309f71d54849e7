// The window of a compressed input is how much plain data its decoder holds. The writer chose it,
// and `zstd --long` chooses up to 2 GiB, so the plan must know of it.
#pragma once

#include "libsort/engine/plan.h"
#include "libsort/query/inputs/input_survey.h"

namespace spillway {

// The largest window that the first frames of the files, and of a peeked pipe, ask for.
WindowDemand find_largest_window(std::span<const InputFile> files);

// The -S under which one part in `budget_share` of the budget holds a decoder for that window.
std::size_t memory_for_window(const Plan& plan, const Codec& codec, std::uint64_t window_bytes,
                              std::size_t budget_share);

// Passes on `decoded`, and ends the message of a WindowError with that -S. Borrows `plan`.
std::shared_ptr<ByteSource> with_budget_advice(std::shared_ptr<ByteSource> decoded,
                                               const Codec& codec, const Plan& plan,
                                               std::size_t budget_share);

}  // namespace spillway
