// The files that a result is dealt into. None has its name until all are complete.
#pragma once

#include <deque>
#include <functional>

#include "libsort/io/output_file.h"

namespace spillway {

struct Sharding {
  // At most one is set.
  std::optional<std::uint64_t> count;
  std::optional<std::uint64_t> most_bytes;  // Before compression.

  [[nodiscard]] bool is_set() const { return count || most_bytes; }
};

// `pattern` with its %d, or one such as %03d, replaced by `number`. Throws Error (invalid_argument)
// unless it has exactly one.
std::string shard_name(std::string_view pattern, std::uint64_t number);

class ShardFiles {
 public:
  using OptionsOf = std::function<OutputOptions(const std::string& path)>;

  // Makes the drafts that are sure to be needed.
  ShardFiles(std::string pattern, const Sharding& sharding, OptionsOf options_of);

  [[nodiscard]] const Sharding& sharding() const { return sharding_; }

  // They are written in turn.
  OutputFile& next();
  void end(std::uint64_t size_bytes) { sizes_.push_back(size_bytes); }
  [[nodiscard]] std::size_t ended() const { return sizes_.size(); }

  // Publishes all. Returns the name of an older file that looks like the next shard, if there is
  // one.
  std::optional<std::string> commit();

 private:
  void add_draft();

  const std::string pattern_;
  const Sharding sharding_;
  const OptionsOf options_of_;
  std::deque<OutputFile> files_;
  std::vector<std::uint64_t> sizes_;
};

}  // namespace spillway
