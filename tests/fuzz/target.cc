#include "tests/fuzz/target.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>

namespace spillway::fuzz {
namespace {

std::map<std::string, Target::Function>& targets() {
  static std::map<std::string, Target::Function> all;
  return all;
}

// Without a choice, lists them and ends.
Target::Function choose_target() {
  if (const char* const name = std::getenv("SPILLWAY_FUZZ_TARGET")) return targets().at(name);
  for (const auto& [name, function] : targets()) std::puts(name.c_str());
  std::fflush(stdout);
  _exit(0);
}

}  // namespace

Target::Target(const char* name, Function function) { targets()[name] = function; }

void check(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "check failed: %s\n", what);
  std::abort();
}

std::string as_file(std::string_view bytes) {
  static const int fd = memfd_create("input", 0);
  check(ftruncate(fd, 0) == 0 && pwrite(fd, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
        "the input cannot be written");
  return "/proc/self/fd/" + std::to_string(fd);
}

}  // namespace spillway::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace spillway::fuzz;
  static const Target::Function target = choose_target();
  succeeds([&] { target({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
