// Sorts files into a file, once the options have been checked and compiled.
#pragma once

#include "libsort/engine/spill/manifest.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/output_file.h"
#include "libsort/query/inputs/input_files.h"
#include "libsort/query/pipeline.h"
#include "libsort/query/sinks/shard_files.h"

namespace spillway {

constexpr std::size_t kLeastMemoryBytes = 32 * kMiB;  // Of a whole process that sorts.

struct SortRequest {
  std::vector<std::string> inputs;  // For a join, the left one and the right one.
  RecordOptions records;

  bool merge_only = false;  // The inputs are sorted already.
  bool underline_keys = false;

  // Keeps the runs there, and goes on from those that it holds. Not with merge_only.
  std::optional<std::string> resume_directory;
  OutputOptions output;
  Sharding sharding;  // If it is set, the output's path is their pattern.
  OutputCodec output_codec;

  std::vector<Fact> facts;  // Of the options in the table that change the result.
  Settings settings;
  std::size_t reserved_bytes = 0;  // Of the memory budget, for the rest of the process.
  std::optional<std::uint64_t> cache_room_bytes;  // Unset: what the system says is free.
  std::optional<Machine> machine;                 // Unset: this one.
  Hooks hooks;
  SettingNames setting_names;                       // For warnings.
  std::function<void(const std::string&)> on_note;  // Is told what the binder has bound.
  WaitObserver on_wait;                             // For an input that is a pipe or a device.

  [[nodiscard]] bool merges() const { return merge_only && can_merge(records); }
};

// In the order that they are read.
std::vector<InputFile> survey(const SortRequest& request);

// The output is synced if it replaces one of the inputs, or the runs in a resume directory, even
// when that was not asked for.
Stats sort_request(const SortRequest& request);

// Sorts in the same way, but passes each record to `consume` and writes nothing.
void sort_request(const SortRequest& request, const std::function<void(std::string_view)>& consume);

}  // namespace spillway
