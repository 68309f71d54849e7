#pragma once

#include "tools/gen/generator.h"
#include "tools/gen/random.h"

namespace spillway::gen {

// The base of the generators that draw from a seeded Random.
class RandomGenerator : public Generator {
 public:
  explicit RandomGenerator(std::uint64_t seed) : random_(seed) {}

 protected:
  Random random_;
};

}  // namespace spillway::gen
