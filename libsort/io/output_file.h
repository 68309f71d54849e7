// Where a result goes, such that no failure leaves part of one under the final name.
//
// A regular file is written as a draft without a name, and takes the target's place at commit():
//
//   replace    The draft is renamed over the target, which is atomic. If there is no target,
//              the draft is linked under that name and never has another.
//   overwrite  A rename would break hard links, lose the owner, cut off a process that is writing
//              to the input, or is not possible. The draft gets a name and is copied into the
//              target. If the copy fails, the draft stays.
//
// Devices, pipes and the standard output are written straight. The standard output is a stream even
// when it is a regular file: other processes may share its offset, and only write(2) moves that
// atomically.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "libsort/io/commit_record.h"
#include "libsort/io/file.h"

namespace spillway {

struct OutputOptions {
  std::optional<std::string> path;  // Nothing for the standard output.
  bool sync = false;                // Make the result survive a power cut.
  // If the target is an input: how it was before it was read, as stamp_if_input() tells. The commit
  // fails if it has changed since. Implies `sync`.
  std::optional<FileStamp> replaced_input;
  // Takes the draft when the target's own directory cannot. Empty for the default.
  std::string temp_directory;
  // Learns where the whole result lies, just before the target is changed.
  std::function<void(const std::string& draft)> before_publishing;
};

// Does nothing unless `path` is named as drafts are.
void remove_stale_draft(const std::string& path);

// Destroying it before commit() leaves the target as it was.
class OutputFile {
 public:
  explicit OutputFile(OutputOptions options);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { remove_draft(); }

  [[nodiscard]] const OutputOptions& options() const { return options_; }
  [[nodiscard]] const File& file() const { return file_; }
  // The offset of the first byte to write; nothing if the file is a stream.
  [[nodiscard]] std::optional<std::uint64_t> start() const { return start_; }

  // Whether it is a new file that nobody else has open.
  [[nodiscard]] bool is_draft() const { return method_ != Method::straight; }

  // Optional: throws now if it is plain that `size` bytes could not be written later.
  void reserve(std::uint64_t size);
  // For a draft, in place of writing: takes the finished file at `path`, which is to be removed
  // after the commit. It is linked where that can be done, and otherwise copied.
  void adopt(const std::string& path, std::uint64_t size);
  // Optional: ends the writing, and brings a failed write to light.
  void complete(std::uint64_t size);
  // Optional, after that: does all of commit() that can fail for want of space or memory. Hold
  // signals until then.
  void prepare();
  // Removes what is under the final name, as far as it can.
  void remove_target() const noexcept;
  // Publishes the `size` bytes that were written, and removes an index of the old contents.
  void commit(std::uint64_t size);

  // The rest is for an OutputSet, which commits in its own way.
  void require_sync() { options_.sync = true; }  // Before complete(). The others follow it.
  [[nodiscard]] const std::optional<std::string>& stale_index() const { return stale_index_; }
  void verify_input() const;
  // For a draft only: how it is to take the target's place.
  [[nodiscard]] CommitStep plan_step();
  // Names the draft, and reserves the space for a copy.
  void prepare_step();
  // Leaves the named draft to its new owner.
  void release_draft() noexcept;

 private:
  enum class Method { straight, replace, overwrite };

  void open_target();
  void open_straight();
  [[nodiscard]] bool open_draft(const std::string& directory, mode_t mode);
  [[nodiscard]] bool open_named_draft(mode_t mode);
  void copy_to_named_draft();
  [[nodiscard]] bool take_on_attributes(const std::string& path, const struct stat& old) const;
  void remove_draft();
  void choose_method();
  [[nodiscard]] bool link_as(const std::string& path) const;
  [[nodiscard]] bool replace_target() const;
  void overwrite_target(std::uint64_t size);

  OutputOptions options_;
  Method method_ = Method::straight;
  File file_;
  std::optional<std::uint64_t> start_;
  std::uint64_t reserved_bytes_ = 0;
  std::string target_;  // The path with its last symbolic links followed.
  std::string draft_directory_;
  std::string draft_path_;  // The name that the draft has, or will get.
  bool is_named_ = false;
  bool is_complete_ = false;
  std::optional<std::string> stale_index_;
};

}  // namespace spillway
