// What must not change between a sort and its resumption. Memory, threads and the output may.
#pragma once

#include "libsort/engine/spill/manifest.h"
#include "libsort/query/sort_request.h"

namespace spillway {

// The first fact, if a sort has it. It is the only one that an upgrade changes and the user cannot.
constexpr const char* kRulesFact = "the version of the rules";

// A fact that any release has saved, as this one would spell it.
Fact respell(Fact saved);

// Throws Error (invalid_argument) if an input could not be read a second time. The result
// borrows `files`.
Facts facts_of(const SortRequest& request, const std::vector<InputFile>& files);

}  // namespace spillway
