// Loading the libraries for HTTP, TLS and JSON takes longer than sorting a small file. So this
// program has only the work that needs none of them, and hands all else to spillway-full, which
// lies beside it.

#include <algorithm>
#include <filesystem>

#include "tools/cli/console.h"
#include "tools/commands.h"
#include "tools/program.h"

namespace spillway::cli {
namespace {

constexpr CommandEntry kOwnCommands[] = {
    {"sort", sort_command},         {"join", join_command},       {"diff", diff_command},
    {"validate", validate_command}, {"gen", gen_command},         {"cat", cat_command},
    {"convert", convert_command},   {"inspect", inspect_command},
};

bool needs_parsers(std::string_view word) {
  return word == "--jsonl" || word.starts_with("--record-start");
}

bool is_own(std::span<char* const> argv) {
  if (std::any_of(argv.begin(), argv.end(), needs_parsers)) return false;
  if (argv.empty() || std::filesystem::path(argv[0]).filename() == "sort") return true;
  return argv.size() > 1 &&
         std::any_of(std::begin(kOwnCommands), std::end(kOwnCommands),
                     [&](const CommandEntry& entry) { return entry.name == argv[1]; });
}

int hand_all_over(char** argv) {
  report("spillway",
         run_neighbour("spillway-full", argv).what() + std::string("; keep it beside spillway"));
  return kExitError;
}

}  // namespace
}  // namespace spillway::cli

int main(int argc, char** argv) {
  using namespace spillway::cli;
  const std::span<char* const> words(argv, argv + argc);
  return is_own(words) ? run_program(kOwnCommands, words, {}) : hand_all_over(argv);
}
