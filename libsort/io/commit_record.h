// The text of the hidden files that mark an unfinished commit. docs/run-format.md has its layout.
#pragma once

#include <string_view>
#include <vector>

#include "libsort/io/file_stamp.h"

namespace spillway {

// One change to one name. Paths are as entry_name() gives them.
struct CommitStep {
  enum class Action { remove, rename, copy };

  Action action = Action::remove;
  std::string target;
  std::string draft;               // Empty for a removal.
  std::optional<FileStamp> stamp;  // Of the target, before the step.

  bool operator==(const CommitStep&) const = default;
};

struct CommitRecord {
  std::string pointer;  // If it is not empty, the steps are in the record of that name.
  std::vector<CommitStep> steps;
  bool is_committed = false;  // Every draft is complete and has its name.

  bool operator==(const CommitRecord&) const = default;
};

// The text of a committed record is that of the uncommitted one, and then this.
constexpr std::string_view kCommitMark{"commit\0", 7};

// The text holds paths relative to the directory of the record's own `path`, so that the directory
// may be moved.
std::string encode_commit_record(const CommitRecord& record, const std::string& path);

// Drops an entry that is cut short. Throws Error (corrupt) for anything else that it cannot read.
CommitRecord decode_commit_record(std::string_view text, const std::string& path);

}  // namespace spillway
