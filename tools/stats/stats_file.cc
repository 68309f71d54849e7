#include "tools/stats/stats_file.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "tools/cli/command.h"
#include "tools/cli/console.h"

namespace spillway::cli {
namespace {

constexpr std::uint64_t kUsualBytes = 16 * kKiB;

bool is_open_as(const std::string& path, int fd) {
  struct stat named {};
  struct stat open {};
  return stat(path.c_str(), &named) == 0 && fstat(fd, &open) == 0 && same_file(named, open);
}

// Also if neither exists yet.
bool is_same_path(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code error;
  const auto resolved = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path, error), error);
  };
  return fs::exists(a, error) ? fs::is_regular_file(a, error) && fs::equivalent(a, b, error)
                              : !resolved(a).empty() && resolved(a) == resolved(b);
}

}  // namespace

StatsFile::StatsFile(std::string_view option, const std::string& path,
                     std::span<const std::string> inputs,
                     const std::optional<std::string>& output) {
  const auto is_this = [&](const std::string& other) { return is_same_path(path, other); };
  const auto is_input = [&](const std::string& input) {
    return is_this(input == "-" ? "/dev/stdin" : input);
  };
  if (path != "-" &&
      (std::any_of(inputs.begin(), inputs.end(), is_input) || (output && is_this(*output)))) {
    throw UsageError(std::string(option) + " would overwrite " + in_quotes(path) +
                     ", which this command reads or writes");
  }
  if (is_open_as(path, STDERR_FILENO)) stream_ = STDERR_FILENO;
  if (is_open_as(path, STDOUT_FILENO)) stream_ = STDOUT_FILENO;
  if (path == "-") stream_ = STDOUT_FILENO;
  if (stream_ < 0) {
    file_.emplace(plain_queue(), path).reserve(kUsualBytes);
  } else if (::write(stream_, "", 0) < 0) {
    throw path_failure("cannot write", path, errno);
  }
}

void StatsFile::write(std::string_view text) {
  if (!file_) return write_all(stream_, "the statistics", text);
  file_->write(text);
  file_->commit();
}

}  // namespace spillway::cli
