// The files that a result is dealt into. None has its name until all are complete, and no shard of
// an earlier set stays among them.
#pragma once

#include <functional>

#include "libsort/io/output_set.h"
#include "libsort/query/sinks/shard_names.h"

namespace spillway {

struct Sharding {
  // At most one is set.
  std::optional<std::uint64_t> count;
  std::optional<std::uint64_t> most_bytes;  // Before compression.
  // A stale shard is a file that the pattern names, with a higher number than the last new one. It
  // is removed if this is set, or if it is an input from an unbroken set. Otherwise it is an error.
  bool overwrite = false;

  [[nodiscard]] bool is_set() const { return count || most_bytes; }
};

class ShardFiles {
 public:
  using OptionsOf = std::function<OutputOptions(const std::string& path)>;

  // Makes the drafts that are sure to be needed.
  ShardFiles(std::string_view pattern, const Sharding& sharding, OptionsOf options_of);

  [[nodiscard]] const Sharding& sharding() const { return sharding_; }

  // They are written in turn.
  OutputFile& next();
  void end(std::uint64_t size_bytes) { sizes_.push_back(size_bytes); }
  [[nodiscard]] std::size_t ended() const { return sizes_.size(); }

  void commit();

 private:
  [[nodiscard]] std::optional<FileStamp> input_stamp(std::uint64_t number) const;
  void add_draft();
  [[nodiscard]] std::vector<std::uint64_t> removable_stale_shards() const;

  const ShardNames names_;
  const Sharding sharding_;
  const OptionsOf options_of_;
  std::map<std::uint64_t, FileStamp> inputs_;  // The old shards that the sort reads, by number.
  OutputSet files_;
  std::vector<std::uint64_t> sizes_;
};

}  // namespace spillway
