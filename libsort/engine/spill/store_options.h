#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "libsort/base/disk_model.h"
#include "libsort/io/block_pool.h"

namespace spillway {

struct StoreOptions {
  std::vector<std::string> directories;  // An empty name stands for a file that is not temporary.
  std::size_t block_bytes = 0;           // The most in one frame, unless it is a long record's.
  std::size_t write_behind_blocks = 2;
  // As many more while the input is collected, so that the disk has work between two spills.
  std::size_t spill_behind_blocks = 0;
  std::size_t slab_bytes = 0;              // Of the pool.
  std::size_t index_bytes = 0;             // For the copies that it keeps.
  std::uint64_t expected_bytes = 0;        // Of all spills; 0 if unknown.
  std::uint64_t reserved_space_bytes = 0;  // What the output will take of the directories' space.

  bool may_use_ring = true;
  bool is_always_direct = false;
  bool may_bypass_cache = false;
  std::optional<std::uint64_t> free_memory_bytes;  // Unset: the system is asked.
  std::uint64_t budget_bytes = 0;  // Of memory, which spills in a tmpfs must leave to the sort.

  std::uint8_t codec_id = 0;  // For every block.
  std::optional<int> codec_level;
  // Otherwise, for the two degrees of compression that the policy may choose.
  std::uint8_t fast_codec_id = 0;
  std::uint8_t strong_codec_id = 0;

  std::vector<DiskModel> emulated_disks;  // By directory, or none.
  bool shares_emulated_disks = false;     // With other processes, through shared_disk_path().

  [[nodiscard]] std::size_t spill_behind_bytes() const {
    return spill_behind_blocks * BlockPool::stride(block_bytes);
  }
};

inline std::string shared_disk_path(const std::string& directory) {
  return directory + "/emulated-disk";
}

}  // namespace spillway
