// Accounts for every row of a sort of files, before its output is committed.
//
//   read + resumed = skipped + combined + limited + sorted
#pragma once

#include "libsort/base/meter.h"

#include <optional>

namespace spillway {

struct RowAccounts {
  std::uint64_t resumed = 0;  // In the runs of other processes.
  std::uint64_t sorted = 0;   // What the last merge has given.
  std::uint64_t limit = UINT64_MAX;
  bool is_combined = false;

  // If the result is sorted again: how many records went in, and how many of those are wanted.
  std::optional<std::uint64_t> resorted;
  std::uint64_t second_limit = UINT64_MAX;
  bool prints_each_once = true;  // A join does not.

  // Throws Error (corrupt) unless they agree with the meter. Returns how many records the limits
  // have left out.
  [[nodiscard]] std::uint64_t check(const Meter& meter) const;
};

// Throws that error unless it `holds`.
void require_count(bool holds, const char* step, std::uint64_t expected, std::uint64_t found);

}  // namespace spillway
