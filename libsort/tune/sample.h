// A few megabytes of whole records that stand for some files.
#pragma once

#include "libsort/query/inputs/input_files.h"

namespace spillway::tune {

constexpr std::size_t kSampleBytes = 16 * kMiB;

struct Sample {
  File file;  // In memory, and not compressed.
  std::uint64_t bytes = 0;
  std::uint64_t total_bytes = 0;  // Of the files once they are decompressed, which is an estimate.
  double decoding_seconds = 0;    // What decompressing all of those would take.

  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(file.fd()); }
};

// Plain files are sampled from end to end. Compressed ones are sampled at their start, and tables
// at that of the largest.
//
// Neighbouring records are more alike than distant ones, so the pieces are as long as a small
// buffer of `buffer_bytes`.
Sample take_sample(const std::vector<InputFile>& files, const RecordOptions& options,
                   std::size_t buffer_bytes = 0, std::size_t most_bytes = kSampleBytes);

// About `bytes` of lines that have `line_bytes` each, with the line feed.
Sample make_random_lines(std::size_t line_bytes, std::size_t bytes);

// Writes the whole records in the first `bytes` of a file that is not compressed to `path`.
void copy_start(const InputFile& file, const RecordOptions& options, std::uint64_t bytes,
                const std::string& path);

}  // namespace spillway::tune
