// Sorts files into a file: all that `spillway sort` does once its options are parsed.
#pragma once

#include "libsort/io/codec_files.h"
#include "libsort/io/output_file.h"
#include "libsort/sort/input_files.h"

namespace spillway {

constexpr std::size_t kLeastMemoryBytes = 32 * kMiB;  // Of a whole process that sorts.

struct SortRequest {
  std::vector<std::string> inputs;
  RecordOptions records;

  bool merge_only = false;  // The inputs are sorted already.
  bool count = false;       // Like uniq -c.
  bool underline_keys = false;
  std::uint64_t limit = UINT64_MAX;

  // Keeps the runs there, and goes on from those that it holds. Not with merge_only.
  std::optional<std::string> resume_directory;
  OutputOptions output;
  OutputCodec output_codec;

  Settings settings;
  std::size_t reserved_bytes = 0;  // Of the memory budget, for the rest of the process.
  std::optional<std::uint64_t> cache_room_bytes;  // Unset: what the system says is free.
  Hooks hooks;
  WaitObserver on_wait;  // For an input that is a pipe or a device.
};

// The output is synced if it replaces one of the inputs, or the runs in a resume directory, even
// when that was not asked for.
Stats sort_files(const SortRequest& request);

// Sorts in the same way, but passes each record to `consume` and writes nothing.
void sort_files(const SortRequest& request, const std::function<void(std::string_view)>& consume);

}  // namespace spillway
