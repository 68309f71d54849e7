// What a directory tree might hold after a power cut.
//
// Only what was synced is sure to be there: a file's bytes by a sync of the file, and a name by one
// of its directory. Of all else, each page, each size and each name is the old or the new by
// chance.
#pragma once

#include <filesystem>
#include <map>
#include <random>

#include "libsort/io/file.h"

namespace spillway::test {

// Use it from one thread at a time.
class VolatileDisk {
 public:
  // All that `root` holds now counts as synced.
  VolatileDisk(std::filesystem::path root, std::uint64_t seed);

  void note_sync(int fd);
  // Decides what survives. Whatever happens to the tree afterwards does not count.
  void cut_power();
  // Replaces the tree with that.
  void reboot() const;

 private:
  using Names = std::map<std::string, ino_t>;

  struct Node {
    File file;  // Held open, so that it can be read once it has no name, and keeps its number.
    bool is_directory = false;
    std::string synced_bytes;
    Names synced_names;
  };

  ino_t learn(const std::string& path);
  Names list(const Node& directory);
  void sync_tree(ino_t number);
  void decide(ino_t number, const std::filesystem::path& path);
  bool toss() { return random_() % 2 == 0; }

  const std::filesystem::path root_;
  std::mt19937_64 random_;
  std::map<ino_t, Node> nodes_;
  ino_t root_number_;
  std::map<std::filesystem::path, std::optional<std::string>> survivors_;  // Nothing: a directory.
};

}  // namespace spillway::test
