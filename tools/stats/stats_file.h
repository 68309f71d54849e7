// Where --stats and its like go. It never takes the place of the user's data.
#pragma once

#include "libsort/io/file_sink.h"

namespace spillway::cli {

class StatsFile {
 public:
  // Throws UsageError if `path` is one of the command's own files, and Error if it takes no bytes.
  StatsFile(std::string_view option, const std::string& path, std::span<const std::string> inputs,
            const std::optional<std::string>& output);

  void write(std::string_view text);

 private:
  std::optional<FileSink> file_;
  int stream_ = -1;  // Otherwise: the standard stream that the path leads to, which it adds to.
};

}  // namespace spillway::cli
