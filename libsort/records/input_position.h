#pragma once

#include <cstdint>

namespace spillway {

// A place between two records of a list of inputs.
struct InputPosition {
  std::uint64_t file = 0;
  std::uint64_t offset = 0;  // In its plain bytes.
  std::uint64_t line = 1;    // Counted for tables only.
};

}  // namespace spillway
