// Reads files without sorting them: is each record in order, and what do they all add up to?
#pragma once

#include <spillway/sort_files.h>

#include "libsort/query/inputs/input_files.h"

namespace spillway {

// The sum of the CRC-32 of every record with its terminator, as the Sort Benchmark's valsort has
// it. The order of the records makes no difference.
class RecordChecksum {
 public:
  void add(std::string_view record, std::string_view terminator);

  [[nodiscard]] std::uint64_t records() const { return records_; }
  [[nodiscard]] std::string hex() const;
  bool operator==(const RecordChecksum&) const = default;

 private:
  std::uint64_t records_ = 0;
  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0;
};

struct CheckResult {
  std::optional<Disorder> first_disorder;
  std::uint64_t disorders = 0;
  std::uint64_t repeated_keys = 0;
  RecordChecksum checksum;
  std::string terminator;
};

enum class Check {
  first_disorder,  // Stops there, and sums nothing.
  everything,
  each_directory,  // The same, but the order starts anew in each directory.
  checksum_only,
};

// The files are taken as consecutive parts of one sequence. Under `unique`, a repeated key is a
// disorder. The options for a result play no part.
CheckResult check_files(const std::vector<std::string>& paths, RecordOptions options,
                        const Settings& settings, Check check);

}  // namespace spillway
