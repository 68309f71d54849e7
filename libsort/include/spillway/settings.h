// The resources that a sort may use, and its tuning. docs/tuning.md describes each one.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spillway {

enum class IoBackend { uring, sync };

// What is left unset is chosen from the machine and from the other settings.
struct Settings {
  // Covers every buffer of the sort. Unset: a quarter of the memory that is free.
  std::optional<std::size_t> memory_bytes;
  // Counts the calling thread, so 1 starts none.
  std::optional<unsigned> threads;
  // All are used at once. Empty: TMPDIR, else /tmp, or /var/tmp when /tmp is in RAM.
  std::vector<std::string> temp_directories;

  std::optional<std::size_t> buffer_bytes;  // io.sort.mb
  std::optional<double> spill_percent;      // io.sort.spill.percent, in (0, 1]
  std::optional<double> record_percent;     // io.sort.record.percent, in (0, 1)
  std::optional<std::size_t> merge_factor;  // io.sort.factor

  bool compress_spills = false;
  std::string spill_codec = "deflate";
  std::optional<int> spill_codec_level;
  std::optional<std::size_t> spill_block_bytes;
  bool direct_spills = false;

  IoBackend io = IoBackend::uring;  // Falls back to sync where io_uring is forbidden.
  unsigned io_depth = 2;            // Buffers per stream that is read ahead or written behind.
  bool records_timeline = false;

  // Where compress_spills or direct_spills is false, the sort turns to it when it sees the need.
  bool may_compress_spills = true;
  bool may_bypass_cache = true;  // For the input and the output too.

  // For benchmarks: models of disks, such as "hdd" or "read=125M,write=125M,iops=3000", which the
  // temporary files then wait for. One for each temporary directory, or one that each is like.
  std::vector<std::string> emulated_disks;

  // Takes the names of docs/tuning.md, which cover all but the first three. Throws Error
  // (invalid_argument).
  void set(std::string_view name, std::string_view value);
};

}  // namespace spillway
