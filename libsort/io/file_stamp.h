// Tells whether a name still leads to the file that was seen there, with the same contents.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace spillway {

// It has no inode number, since FUSE may number a file anew and a copied directory has others.
struct FileStamp {
  std::int64_t size_bytes = 0;
  std::int64_t modified_seconds = 0;
  std::int64_t modified_nanoseconds = 0;

  static FileStamp of(std::int64_t size_bytes, const timespec& modified) {
    return {size_bytes, modified.tv_sec, modified.tv_nsec};
  }
  static FileStamp of(const struct stat& status) { return of(status.st_size, status.st_mtim); }

  bool operator==(const FileStamp&) const = default;
};

// Nothing if there is no such file. Throws Error if that cannot be told.
std::optional<FileStamp> stamp_of(const std::string& path);

// The stamp of `output` if it is a regular file and one of `inputs`, in which "-" is standard
// input. Call it before they are read.
std::optional<FileStamp> stamp_if_input(const std::optional<std::string>& output,
                                        std::span<const std::string> inputs);

// Throws Error (io) unless the input at `path`, which is about to be replaced, still has `stamp`.
void verify_replaced_input(const std::string& path, const FileStamp& stamp);

}  // namespace spillway
