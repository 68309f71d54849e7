// A job's private directory in each of a node's local directories, and which of them has room.
#pragma once

#include <spillway/job_conf.h>

#include <filesystem>

namespace spillway::mapreduce {

// Destroying it removes the directories.
class LocalDisks {
 public:
  // Goes without a disk that is too full for even the directories, unless all are.
  explicit LocalDisks(const JobConf& conf);

  [[nodiscard]] std::size_t size() const { return disks_.size(); }
  [[nodiscard]] const std::filesystem::path& root(std::size_t disk) const {
    return disks_[disk].root;
  }
  [[nodiscard]] const std::string& emulated_model(std::size_t disk) const {
    return disks_[disk].model;
  }
  // Where map outputs go on it.
  [[nodiscard]] std::filesystem::path maps(std::size_t disk) const { return root(disk) / "maps"; }

  // The one with the most free space. Those that have been found full come last, since a quota
  // does not show in the free space. Emulated disks share theirs, and so take turns.
  [[nodiscard]] std::size_t roomiest() const;
  // Notes that there was no room for `path`. Returns true if another disk is still worth a try.
  bool note_full(const std::filesystem::path& path);

 private:
  struct Disk {
    std::filesystem::path root;
    std::string model;  // Empty unless it is emulated.
    bool was_full = false;
  };
  struct Disks : std::vector<Disk> {
    Disks() = default;
    Disks(const Disks&) = delete;
    Disks& operator=(const Disks&) = delete;
    ~Disks();
  };

  void add(const std::string& directory, const std::string& job);

  mutable std::size_t turn_ = 0;
  Disks disks_;  // Cleans up by itself, so also when the constructor throws.
};

}  // namespace spillway::mapreduce
