// What must not change between a sort and its resumption. Memory, threads and the output may.
#pragma once

#include "libsort/sort/sort_request.h"
#include "libsort/spill/manifest.h"

namespace spillway {

// Throws Error (invalid_argument) if an input could not be read a second time. The result
// borrows `files`.
Facts facts_of(const SortRequest& request, const std::vector<InputFile>& files);

}  // namespace spillway
