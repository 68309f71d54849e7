// Sifts out the records of a chunk that are identical to earlier ones.
#pragma once

#include "libsort/buffer/batch_sorter.h"
#include "libsort/buffer/repeat_cache.h"

namespace spillway {

// Lists the numbers of the new ones among the first `records` in `fresh`, and returns how many.
// With `counts`, only these records are compared, and each repeat adds one to its first's count.
std::size_t sift_repeats(RepeatCache& seen, const Arrivals& arrivals, std::size_t records,
                         std::uint32_t* fresh, std::uint32_t* counts);

}  // namespace spillway
