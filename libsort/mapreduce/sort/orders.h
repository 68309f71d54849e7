// What the driver of a sort tells its tasks, and what they answer.
#pragma once

#include "libsort/engine/run_export.h"
#include "libsort/query/job_formats.h"
#include "libsort/query/spread/key_ranges.h"
#include "libsort/query/spread/splitter.h"

namespace spillway::mapreduce {

// What all tasks of one step share. It goes through a file, as it may list very many inputs.
struct SortPlan {
  FileSortOptions options;  // Without its callbacks and parts, and with nothing left to chance.
  JobFormats job;
  RandomSalt salt{};
  std::string directory;  // The driver's, which paths start from.
  bool syncs = false;     // What a task leaves must survive its node.

  std::size_t step = 0;                 // Among the sorts that the job is divided into.
  std::vector<std::string> inputs;      // Of a later one.
  std::vector<std::size_t> key_fields;  // As in the view of those.
  std::size_t block_bytes = 0;
  Binding binding;
  // For each column type in the binding, the numbers of the stored columns that it refers to.
  std::vector<std::vector<std::size_t>> origins;

  // These two turn the pointers into numbers and back, by the views of the first step.
  void number_origins(const RecordOptions& first);
  void resolve_origins(const RecordOptions& first);
};

// What all rows together have shown.
struct Findings {
  std::vector<std::uint64_t> values;  // Of a FindingList.
  std::map<std::size_t, std::string> footers;
  bool has_end_mark = false;
};

struct MapOrder {
  InputSplit split;
  std::size_t samples = 0;
};

struct ReduceOrder {
  std::optional<SortRange> range;  // Nothing if it is empty.
  std::vector<std::uint64_t> findings;
  bool takes_reordered = false;  // Its input comes from reduces that had the next member set.
  // If it is set, the task sorts its result again, and exports that with so many samples.
  std::optional<std::size_t> reordered_samples;
  Sharding sharding;
  std::string header;
  std::string footer;
};

struct WrittenFile {
  std::string path;
  std::string partition;
  std::uint64_t bytes = 0;
};

struct Answer {
  std::uint64_t imported_records = 0;
  std::uint64_t output_records = 0;
  std::vector<KeySample> samples;
  std::uint64_t exported_bytes = 0;
  std::string directory;  // Of a reduce's exported run.
  std::vector<WrittenFile> files;
  InputSplit split;  // As a map has read it.
  Findings findings;
  std::vector<std::string> warnings;
};

// For a SortPlan, an order or an Answer.
template <typename Type>
std::string encode(const Type& value);
template <typename Type>
Type decode(std::string text);

}  // namespace spillway::mapreduce
