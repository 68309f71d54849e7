// A directory that is filled under a hidden name beside its target, and then takes that one's place
// in one step. So a reader finds all of the old tree or all of the new one.
//
// The draft is locked while it is written. One that is not locked was left by a process that was
// killed, and the next writer removes it.
#pragma once

#include <string>

#include "libsort/io/file.h"

namespace spillway {

// Destroying it before commit() leaves the target as it was.
class DraftDirectory {
 public:
  // The target is a directory, or does not exist. Throws Error.
  explicit DraftDirectory(const std::string& target);
  DraftDirectory(const DraftDirectory&) = delete;
  DraftDirectory& operator=(const DraftDirectory&) = delete;
  ~DraftDirectory();

  // Both are absolute, and end in a slash.
  [[nodiscard]] std::string path() const { return draft_ + '/'; }
  [[nodiscard]] std::string target() const { return target_ + '/'; }

  // The old tree goes with the object. For `sync`, all in the draft must have been synced.
  void commit(bool sync);

 private:
  [[nodiscard]] std::string beside_target(const char* suffix) const;
  void lock_draft();
  void exchange();

  std::string target_;
  std::string draft_;
  File lock_;
};

}  // namespace spillway
