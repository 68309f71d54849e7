// Divides the keys of several runs into ranges of about one weight, by samples of each run.
#pragma once

#include "libsort/engine/key_sampler.h"
#include "libsort/engine/spill/exported_run.h"

namespace spillway {

// Where a range begins: with this key in this run. Earlier runs have that key in the range before.
struct RangeStart {
  std::vector<Word> key;
  std::size_t run = 0;
};

struct SortRange {
  RangeStart start;
  std::optional<RangeStart> end;
  std::uint64_t weight = 0;        // By the samples.
  std::uint64_t alike_weight = 0;  // The most of one key that is longer than a sample can hold.

  [[nodiscard]] KeyRange keys_in(std::size_t run) const;
};

// How many samples one of so many runs should have, to keep the ranges within a tenth of their
// mean. It is expected to hold this `share` of the records, or an equal one if that is more.
std::size_t samples_of_run(std::size_t runs, std::size_t ranges, double share);

// At most `count`, and fewer if there are too few keys. With `divides_keys`, the records of one key
// may be divided between two runs.
std::vector<SortRange> choose_ranges(std::span<const std::vector<KeySample>> samples,
                                     std::size_t count, bool divides_keys);

}  // namespace spillway
