// Loading the HTTP and TLS libraries takes longer than sorting a small file. So this program has
// only the commands that need neither, and hands all else to spillway-full, which lies beside it.

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "libsort/base/errors.h"
#include "libsort/io/child_process.h"
#include "tools/cli/console.h"
#include "tools/commands.h"
#include "tools/program.h"

namespace spillway::cli {
namespace {

constexpr CommandEntry kOwnCommands[] = {
    {"sort", sort_command}, {"validate", validate_command}, {"gen", gen_command},
    {"cat", cat_command},   {"convert", convert_command},   {"inspect", inspect_command},
};

bool is_own(std::span<char* const> argv) {
  if (argv.empty() || std::filesystem::path(argv[0]).filename() == "sort") return true;
  return argv.size() > 1 &&
         std::any_of(std::begin(kOwnCommands), std::end(kOwnCommands),
                     [&](const CommandEntry& entry) { return entry.name == argv[1]; });
}

int hand_over(char** argv) {
  const std::string full = own_program().replace_filename("spillway-full");
  execvp(full.c_str(), argv);
  report("spillway", system_failure("cannot run " + in_quotes(full), errno).what() +
                         std::string("; keep it beside spillway"));
  return kExitError;
}

}  // namespace
}  // namespace spillway::cli

int main(int argc, char** argv) {
  using namespace spillway::cli;
  const std::span<char* const> words(argv, argv + argc);
  return is_own(words) ? run_program(kOwnCommands, words) : hand_over(argv);
}
