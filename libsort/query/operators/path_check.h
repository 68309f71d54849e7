// Refuses a path that no record of JSON Lines has. It is a slip, which would give all one key.
#pragma once

#include <atomic>

#include "libsort/records/cell_reader.h"

namespace spillway {

// Thread-safe.
class PathCheck {
 public:
  // `names` are those of the first record's members, to suggest in place of a path.
  PathCheck(std::vector<std::string> paths, std::string input_name, std::vector<std::string> names);

  // Takes the cells of a record that is not blank.
  void note(std::span<const Cell> cells);
  [[nodiscard]] bool has_found_all() const { return absent_.load(std::memory_order_relaxed) == 0; }
  // After the last record. Throws Error (bad_input), unless there was none.
  void refuse_absent() const;

  // Returns readers that note what those of `make_reader` read.
  static CellReaderFactory watch(CellReaderFactory make_reader, std::shared_ptr<PathCheck> check);

 private:
  const std::vector<std::string> paths_;
  const std::string input_name_;
  const std::vector<std::string> names_;
  std::atomic<std::uint64_t> absent_;  // A bit for each path.
  std::atomic<bool> has_records_ = false;
};

}  // namespace spillway
