// Columns whose values are in a file's path, as Hive has them in day=2024-05-01/part-0.parquet.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <spillway/error.h>

namespace spillway {

struct Partition {
  std::string name;
  std::optional<std::string> value;  // Nothing for a null.

  bool operator==(const Partition&) const = default;
};

// Those of the directories in `path`, from the outermost on. An inner one hides an outer namesake.
std::vector<Partition> partitions_in(std::string_view path);

// The name of its directory, and a slash. Whatever the texts are, that is one new level, which no
// reader skips. Throws Error (limit) if it is too long for a name.
std::string directory_for(const Partition& partition);

// For a file whose path lacks a column that those of other inputs have.
Error lacking_partition_error(std::string_view path, std::string_view name);

}  // namespace spillway
