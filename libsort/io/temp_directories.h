// Where temporary files go. They have no names, so nothing is left however the process ends.
#pragma once

#include <string>
#include <vector>

#include "libsort/io/file.h"

namespace spillway {

// TMPDIR, else /tmp, or /var/tmp when /tmp is in RAM.
std::string default_temp_directory();

// The free space of the file systems of `directories` together. Nothing if unknown. A tmpfs
// has at most two thirds of the free memory, whatever its size.
std::optional<std::uint64_t> free_space_bytes(const std::vector<std::string>& directories);

// Whether `file` is a regular one, and takes its space from every one of `directories`.
bool shares_space(const File& file, const std::vector<std::string>& directories);

bool has_directory_on(dev_t device, const std::vector<std::string>& directories);

// Opens a file without a name in `directory`. Fails as File::open() does.
File open_unnamed(const std::string& directory, mode_t mode);

// The same, also where the file system needs a name for a moment. Throws Error.
File create_temp_file(const std::string& directory);
// A path by which this process can open such a file again.
inline std::string path_of_open(const File& file) {
  return "/proc/self/fd/" + std::to_string(file.fd());
}

}  // namespace spillway
