// Sorts files into a file, once the options have been checked and compiled.
#pragma once

#include "libsort/engine/spill/manifest.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/output_file.h"
#include "libsort/io/temp_directories.h"
#include "libsort/query/inputs/input_files.h"
#include "libsort/query/pipeline.h"
#include "libsort/query/sinks/output_files.h"

namespace spillway {

class Journal;
struct ParquetPart;

constexpr std::size_t kLeastMemoryBytes = 32 * kMiB;  // Of a whole process that sorts.

// The writer of Parquet has one part in so many of the memory that a job has to spare.
constexpr std::size_t kSinkShare = 3;

struct SortRequest {
  std::vector<std::string> inputs;  // Files. For a join, the left ones and then the right ones.
  RecordOptions records;

  bool merge_only = false;  // The inputs are sorted already.
  bool underline_keys = false;

  // Keeps the runs there, and goes on from those that it holds. Not with merge_only.
  std::optional<std::string> resume_directory;
  OutputOptions output;
  Sharding sharding;         // If it is set, the output's path is their pattern or their directory.
  OutputCodec output_codec;  // For Parquet, its codec is null unless the user has named one.
  std::optional<std::uint64_t> row_group_rows;
  const ParquetPart* parquet = nullptr;
  std::size_t sink_bytes = 0;  // For writing Parquet. They are among the reserved bytes.
  // If there is one, it sorts this one's result, and has the output.
  std::shared_ptr<const SortRequest> next;
  std::vector<std::shared_ptr<const File>>
      spools;  // Inputs that came through pipes, and are read twice.

  // If it is set, this sorts only one range of the keys, and the result of all is sorted again.
  std::optional<std::uint64_t> reordered_range;

  std::vector<Fact> facts;  // Of the options in the table that change the result.
  Settings settings;
  std::size_t reserved_bytes = 0;  // Of the memory budget, for the rest of the process.
  std::optional<std::uint64_t> cache_room_bytes;  // Unset: what the system says is free.
  std::optional<Machine> machine;                 // Unset: this one.
  Hooks hooks;
  SettingNames setting_names;                       // For warnings.
  std::function<void(const std::string&)> on_note;  // Is told what the binder has bound.
  WaitObserver on_wait;                             // For an input that is a pipe or a device.

  [[nodiscard]] const SortRequest& last() const { return next ? next->last() : *this; }
  [[nodiscard]] std::string temp_directory() const {
    return settings.temp_directories.empty() ? default_temp_directory()
                                             : settings.temp_directories[0];
  }
  [[nodiscard]] bool merges() const { return merge_only && can_merge(records); }
};

// In the order that they are read.
std::vector<InputFile> survey(const SortRequest& request);

// Those of the last request. Borrows all.
std::unique_ptr<OutputFiles> open_output_files(const SortRequest& request,
                                               const std::vector<InputFile>& files,
                                               Journal* journal = nullptr);

// The output is synced if it replaces one of the inputs, or the runs in a resume directory, even
// when that was not asked for.
Stats sort_request(const SortRequest& request);

// Sorts in the same way, but passes each record to `consume` and writes nothing.
void sort_request(const SortRequest& request, const std::function<void(std::string_view)>& consume);

}  // namespace spillway
