// Makes the records of any kind recur.
#pragma once

#include <memory>
#include <optional>

#include "tools/gen/generator.h"

namespace spillway::gen {

struct Repeats {
  // So many of the records are copies of earlier ones. Unset: all are drawn from one set.
  std::optional<double> share;
  // The copy of rank n is drawn with a weight of 1 / n^skew, as by Zipf's law.
  double skew = 0;
};

// At most 262,144 records recur at a time, and fewer if they would take over 256 MiB.
std::unique_ptr<Generator> with_repeats(std::unique_ptr<Generator> records, const Repeats& repeats,
                                        std::uint64_t seed);

}  // namespace spillway::gen
