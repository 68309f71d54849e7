// The directory of a sort that can be resumed: its manifest, and the files that its runs lie in.
// No other name in it is touched.
#pragma once

#include <spillway/codec_stream.h>

#include <functional>
#include <optional>
#include <string>

#include "libsort/io/file.h"

namespace spillway {

class ResumeDirectory {
 public:
  // Throws Error if `path` is named as the files are that a sort makes and removes here.
  static void refuse_reserved_name(const std::string& path);

  // Makes it if it is missing, and locks it. Throws Error if another process has the lock.
  explicit ResumeDirectory(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool was_made() const { return was_made_; }
  [[nodiscard]] std::string manifest_name() const;

  [[nodiscard]] std::optional<File> open_manifest() const;
  // Atomic and durable. Returns it, open for more.
  [[nodiscard]] File replace_manifest(const std::function<void(ByteSink&)>& write) const;
  // Creates it if it is missing. Its name is durable after sync().
  [[nodiscard]] File open_run_file(std::size_t number) const;
  void sync() const { directory_.sync(); }

  // Those from `first` on.
  void remove_run_files(std::size_t first) const noexcept;
  void remove(bool with_directory) const noexcept;

 private:
  [[nodiscard]] File open_file(const char* name, int flags) const;

  const std::string path_;
  const bool was_made_;
  File directory_;
};

}  // namespace spillway
