// The names that a pattern such as part-%03d.csv gives to shards.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "libsort/io/paths.h"

namespace spillway {

class ShardNames {
 public:
  // Throws Error (invalid_argument) unless `pattern` has exactly one %d, or one such as %03d.
  explicit ShardNames(std::string_view pattern);

  // Whether `path` has such a place for a number.
  static bool is_pattern(std::string_view path);

  [[nodiscard]] std::string name(std::uint64_t number) const;
  // The last that is the same for all.
  [[nodiscard]] std::string directory() const { return directory_of(prefix_ + "0"); }
  // The numbers whose names are taken by files or by links to files, in ascending order.
  [[nodiscard]] std::vector<std::uint64_t> existing() const;
  // Whether writing to `path` would change a shard of any number.
  [[nodiscard]] bool covers(const std::string& path) const;

 private:
  std::string prefix_;
  std::string suffix_;
  std::size_t least_digits_ = 0;
};

}  // namespace spillway
