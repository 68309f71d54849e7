#include "tests/support/shell.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace spillway::test {
namespace {

namespace fs = std::filesystem;

#if defined(SPILLWAY_SANITIZED) && !defined(SPILLWAY_THREAD_SANITIZER)
// UBSan probes a vtable through a new pipe, and calls the object invalid if it cannot open one.
constexpr const char* kLimitDescriptors = "limit_descriptors() { :; }; ";
#else
constexpr const char* kLimitDescriptors = R"(limit_descriptors() { ulimit -n "$1"; }; )";
#endif

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << bytes << std::flush;
}

}  // namespace

Scratch::Scratch() {
  std::string pattern = fs::temp_directory_path() / "spillway-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  root_ = pattern;
  fs::create_directory(path());
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Scratch::path(std::string_view name) const { return root_ / "here" / name; }

std::string Scratch::write(std::string_view name, std::string_view bytes) const {
  write_file(path(name), bytes);
  return path(name);
}

std::string Scratch::read(std::string_view name) const { return read_file(path(name)); }

std::vector<std::string> Scratch::list(std::string_view directory) const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path(directory))) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

Outcome Scratch::run(const std::string& script, std::string_view input) const {
  write_file(root_ / "in", input);
  write_file(root_ / "script", std::string(kLimitDescriptors) +
                                   "cd here; export LC_ALL=C LANGUAGE=en PATH=" +
                                   shell_quote(SPILLWAY_PROGRAM_DIR) + ":\"$PATH\"\n" + script);
  const std::string command =
      "cd " + shell_quote(root_.string()) + " && exec bash -o pipefail script <in >out 2>err";
  const int status = std::system(command.c_str());
  return {.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          .out = read_file(root_ / "out"),
          .err = read_file(root_ / "err")};
}

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

std::string shell_quote(std::string_view word) {
  std::string quoted = "'";
  for (const char byte : word) quoted += byte == '\'' ? "'\\''" : std::string(1, byte);
  return quoted + "'";
}

bool has_program(const std::string& name) {
  return std::system(("command -v " + shell_quote(name) + " >/dev/null").c_str()) == 0;
}

bool running_in_ci() { return std::getenv("CI") != nullptr; }

fs::path source_path(std::string_view relative) { return fs::path(SPILLWAY_SOURCE_DIR) / relative; }

fs::path shared_path(std::string_view relative) { return source_path("../shared") / relative; }

}  // namespace spillway::test
