// Output files that are committed as one, together with the removal of files that they supersede.
// After any failure or kill, the next command finds either all the old files or all the new ones.
#pragma once

#include <deque>
#include <map>

#include "libsort/io/output_file.h"

namespace spillway {

// Destroying it before commit() leaves every target as it was. A draft has no name, and so stays
// open until then. The files may lie in any directories, which must be writable.
class OutputSet {
 public:
  // Both throw Error (invalid_argument) if the path leads to the same file as an earlier one.
  // `options` must have a path.
  OutputFile& add(OutputOptions options);
  // `replaced_input` is as in OutputOptions.
  void remove(const std::string& path, const std::optional<FileStamp>& replaced_input);

  [[nodiscard]] std::size_t size() const { return files_.size(); }
  OutputFile& operator[](std::size_t number) { return files_[number]; }

  // Takes the number of bytes that were written to each file. It syncs all if any asks for that.
  void commit(std::span<const std::uint64_t> sizes);

 private:
  struct Removal {
    std::string path;
    std::optional<FileStamp> replaced_input;
  };

  void claim(const std::string& path);
  [[nodiscard]] std::vector<CommitStep> plan_steps();
  void verify_inputs() const;

  std::deque<OutputFile> files_;
  std::vector<Removal> removals_;
  bool sync_ = false;
  // The path that has claimed each existing file, and each name that has no file yet.
  std::map<std::pair<dev_t, ino_t>, std::string> claimed_files_;
  std::map<std::string, std::string> claimed_names_;
};

}  // namespace spillway
