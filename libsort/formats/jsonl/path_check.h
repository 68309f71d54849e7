// Refuses a path that no record of JSON Lines has. It is a slip, which would give all one key.
#pragma once

#include <atomic>

#include "libsort/records/cell_reader.h"

namespace spillway {

// Thread-safe.
class PathCheck {
 public:
  // `names` are those of the first record's members, to suggest in place of a path.
  PathCheck(std::vector<std::string> paths, std::string input_name, std::vector<std::string> names,
            std::uint64_t seen_paths);

  // Takes the rows that `reader` has read.
  void note(CellReader& reader);
  [[nodiscard]] bool has_found_all() const { return absent_.load(std::memory_order_relaxed) == 0; }
  // What another has noted, from other records.
  [[nodiscard]] std::uint64_t absent() const { return absent_; }
  [[nodiscard]] bool has_records() const { return has_records_; }
  void note_absent(std::uint64_t absent) { absent_ &= absent; }
  void note_records() { has_records_ = true; }
  // After the last record. Throws Error (bad_input), unless there was none.
  void refuse_absent(std::size_t inputs) const;

 private:
  const std::vector<std::string> paths_;
  const std::string input_name_;
  const std::vector<std::string> names_;
  std::atomic<std::uint64_t> absent_;  // A bit for each path.
  std::atomic<bool> has_records_;
};

}  // namespace spillway
