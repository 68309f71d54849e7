// Where --stats and its like go. It never takes the place of the user's data.
#pragma once

#include "libsort/io/file_sink.h"
#include "tools/cli/command.h"

namespace spillway::cli {

// Whether the command reads or writes the file that a path leads to.
using IsTaken = std::function<bool(const std::string& path)>;

// Whether `path` leads to one of `others`, or to the index of one. "-" is standard input.
bool is_one_of(const std::string& path, std::span<const std::string> others);

// The values of the options that name a file, except those of --stats and its like.
std::vector<std::string> files_named_by(std::span<const Argument> arguments);

class StatsFile {
 public:
  // Throws UsageError if `path` is taken, and Error if it takes no bytes.
  StatsFile(std::string_view option, const std::string& path, const IsTaken& is_taken);

  void write(std::string_view text);

 private:
  std::optional<FileSink> file_;
  int stream_ = -1;  // Otherwise: the standard stream that the path leads to, which it adds to.
};

}  // namespace spillway::cli
