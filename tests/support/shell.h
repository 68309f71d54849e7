// Scratch directories and shell commands, for tests that work with real files and programs.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace spillway::test {

struct Outcome {
  int status = 0;  // As a shell reports it: 128 + N after signal N.
  std::string out;
  std::string err;
};

// A fresh directory, removed with all it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(std::string_view name = "") const;
  // Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const;
  [[nodiscard]] std::string read(std::string_view name) const;
  // The sorted names in `directory`.
  [[nodiscard]] std::vector<std::string> list(std::string_view directory = "") const;

  // Runs `script` here in bash, with pipefail, LC_ALL=C and the built programs first on PATH.
  // In it, `limit_descriptors N` is `ulimit -n N`, except under UBSan.
  Outcome run(const std::string& script, std::string_view input = "") const;

 private:
  std::filesystem::path root_;  // Holds the working directory, and a command's streams beside it.
};

std::string read_file(const std::filesystem::path& path);
std::string shell_quote(std::string_view word);
bool has_program(const std::string& name);
bool running_in_ci();

std::filesystem::path source_path(std::string_view relative);
// Reference material that lies beside the checkout, and may be absent.
std::filesystem::path shared_path(std::string_view relative);

}  // namespace spillway::test

// Skips the test visibly when something outside the project is missing; in CI, fails it.
#define SPILLWAY_NEEDS(condition, what)                                     \
  if (!(condition)) {                                                       \
    if (::spillway::test::running_in_ci()) FAIL() << "CI lacks " << (what); \
    GTEST_SKIP() << "needs " << (what);                                     \
  }                                                                         \
  static_assert(true)
