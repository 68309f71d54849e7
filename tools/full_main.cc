#include <spillway/sort_files.h>

#include "tools/commands.h"
#include "tools/program.h"
#include "tools/spread.h"

int main(int argc, char** argv) {
  using namespace spillway::cli;
  const std::span<char* const> words(argv, argv + argc);
  const Parts parts{.parsers = spillway::text_parsers(), .spread = spread_sort};
  if (const std::optional<int> status = run_for_job(words, parts)) return *status;
  return run_program(commands(), words, parts);
}
