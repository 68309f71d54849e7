// Makes many renames and removals act as one, across a kill.
//
// No file system renames several files at once, so the steps are written down first. Each target
// gets a hidden marker beside it, which any command finds with one stat(). The first target's
// marker is the record of all steps, and the others point to it.
//
//   1. Write the record and the other markers.
//   2. Give the drafts their names.
//   3. Append the commit mark to the record.
//   4. Carry out the steps, each of which can be repeated.
//   5. Remove the markers, the record last.
//
// Whoever finds a record without the mark removes the drafts, and the old files stand. With the
// mark, they go on from 4. A lock on the record tells a live commit from a dead one.
#pragma once

#include "libsort/io/commit_record.h"
#include "libsort/io/file.h"

namespace spillway {

class CommitLog {
 public:
  // Does 1. There is at least one step. With `sync`, the commit also survives a power cut.
  CommitLog(std::vector<CommitStep> steps, bool sync);
  CommitLog(const CommitLog&) = delete;
  CommitLog& operator=(const CommitLog&) = delete;
  // Removes the markers, unless it is committed.
  ~CommitLog();

  // Does 3. From then on the drafts belong to the log.
  void commit();
  // Does 4 and 5. After an Error they are left to the next command.
  void finish();

 private:
  void remove_markers() noexcept;

  CommitRecord record_;
  const bool sync_;
  std::vector<std::string> markers_;  // One for each step.
  File file_;
};

// Call it before `path` is read or written. If a commit that changes it was cut short, this
// finishes or undoes the commit. If that has changed any file, it throws Error (io), because the
// caller's list of files or its piped input may come from the mixture of old and new.
void recover_commit(const std::string& path);

}  // namespace spillway
