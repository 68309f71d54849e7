#include "libsort/engine/spill/store_policy.h"

#include <algorithm>

#include "libsort/base/bytes.h"

namespace spillway {
namespace {

using Compression = SpillChoice::Compression;

// A codec pays once writers wait longer for a byte than they would take to compress and expand it.
constexpr double kFastSecondsPerByte = 2.5e-9;
constexpr double kStrongSecondsPerByte = 5e-9;

// Where the size is unknown, most of the space is kept for compressed blocks, which go further.
bool would_fill_disk(const SpillObservation& seen) {
  if (!seen.free_space_bytes) return false;
  return seen.bytes_to_come
             ? seen.temp_bytes + *seen.bytes_to_come > *seen.free_space_bytes / 10 * 9
             : seen.temp_bytes > *seen.free_space_bytes / 8;
}

}  // namespace

void SpillObservation::Sample::add(const Sample& more) {
  if (waited_seconds == 0 && more.waited_seconds > 0) *this = {};
  plain_bytes += more.plain_bytes;
  stored_bytes += more.stored_bytes;
  waited_seconds += more.waited_seconds;
}

bool SpillObservation::Sample::is_complete(std::uint64_t queue_bytes) const {
  constexpr double kLongWaitSeconds = 0.04;
  return plain_bytes >=
         (waited_seconds > kLongWaitSeconds ? 2 * kMiB : std::max(4 * queue_bytes, 16 * kMiB));
}

SpillChoice choose_spilling(const SpillObservation& seen, SpillChoice choice) {
  choice.is_direct |=
      overflows_cache(seen.temp_bytes + seen.bytes_to_come.value_or(0), seen.free_memory_bytes);
  choice.is_short_of_space |= would_fill_disk(seen);
  if (choice.is_short_of_space) choice.compression = Compression::strong;

  const auto& [plain_bytes, stored_bytes, waited_seconds] = seen.sample;
  if (choice.is_short_of_space || choice.is_incompressible || plain_bytes == 0) return choice;
  const double seconds_per_byte = waited_seconds / static_cast<double>(plain_bytes);
  const bool is_slow = seconds_per_byte > kFastSecondsPerByte;
  if (choice.compression == Compression::none) {
    if (is_slow)
      choice.compression =
          seconds_per_byte > kStrongSecondsPerByte ? Compression::strong : Compression::fast;
  } else if (choice.compression == Compression::fast && is_slow) {
    choice.compression = Compression::strong;
  } else if (waited_seconds == 0) {
    choice.compression =
        choice.compression == Compression::strong ? Compression::fast : Compression::none;
  } else if (stored_bytes > plain_bytes / 10 * 9) {
    choice.is_incompressible = choice.compression == Compression::strong;
    choice.compression = Compression::none;
  }
  return choice;
}

}  // namespace spillway
