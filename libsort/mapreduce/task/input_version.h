// Tells whether an input is still the file that it was.
//
// Splits and retries open an input by its name, at different times. Their records add up to the
// input only if it stays as it is meanwhile. Growth counts as a change, since nothing short of
// reading the file again tells an append from a longer rewrite.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace spillway::mapreduce {

class InputVersion {
 public:
  // Notes the present version. "-" is the standard input. Anything but a regular file has none, and
  // never counts as changed.
  explicit InputVersion(std::string path);

  // What has happened to the file since, as a message for the user. Nothing if it is as it was.
  [[nodiscard]] std::optional<std::string> find_change() const;

 private:
  struct Stamp {
    std::uint64_t size = 0;
    std::uint64_t inode = 0;
    std::pair<std::int64_t, std::int64_t> modified;  // Seconds and nanoseconds.
    std::pair<std::int64_t, std::int64_t> status_changed;
  };

  [[nodiscard]] std::optional<Stamp> read_stamp() const;
  [[nodiscard]] static std::string describe_change(const Stamp& before, const Stamp& now);

  std::string path_;
  std::optional<Stamp> stamp_;
};

// Whether the file's size says nothing about its contents, as in /proc and /sys. Such a file can
// only be read from its start to its end.
bool misreports_size(const std::string& path);

}  // namespace spillway::mapreduce
