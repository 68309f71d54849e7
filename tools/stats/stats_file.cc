#include "tools/stats/stats_file.h"

#include <unistd.h>

#include <cerrno>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/io/paths.h"
#include "tools/cli/console.h"

namespace spillway::cli {
namespace {

constexpr std::uint64_t kUsualBytes = 16 * kKiB;

bool is_open_as(const std::string& path, int fd) {
  struct stat named {};
  struct stat open {};
  return stat(path.c_str(), &named) == 0 && fstat(fd, &open) == 0 && same_file(named, open);
}

}  // namespace

bool is_one_of(const std::string& path, std::span<const std::string> others) {
  return std::ranges::any_of(others, [&](const std::string& other) {
    return lead_to_same_file(path, other == "-" ? "/dev/stdin" : other) ||
           (path.ends_with(".index") && lead_to_same_file(path, other + ".index"));
  });
}

std::vector<std::string> files_named_by(std::span<const Argument> arguments) {
  std::vector<std::string> paths;
  for (const Argument& argument : arguments) {
    const bool is_side_file = argument.is("stats") || argument.is("trace") ||
                              argument.is("report") || argument.is("save");
    if (argument.option != nullptr && argument.option->value == "FILE" && !is_side_file)
      paths.push_back(*argument.value);
  }
  return paths;
}

StatsFile::StatsFile(std::string_view option, const std::string& path, const IsTaken& is_taken) {
  if (path != "-" && is_taken(path)) {
    throw UsageError(std::string(option) + " would overwrite " + in_quotes(path) +
                     ", which this command reads or writes");
  }
  if (is_open_as(path, STDERR_FILENO)) stream_ = STDERR_FILENO;
  if (is_open_as(path, STDOUT_FILENO)) stream_ = STDOUT_FILENO;
  if (path == "-") stream_ = STDOUT_FILENO;
  if (stream_ < 0) {
    file_.emplace(plain_queue(), path).reserve(kUsualBytes);
  } else if (::write(stream_, "", 0) < 0) {
    throw write_failure(path, errno);
  }
}

void StatsFile::write(std::string_view text) {
  if (!file_) return write_all(stream_, "the statistics", text);
  file_->write(text);
  file_->commit();
}

}  // namespace spillway::cli
