#include <spillway/sort_files.h>

#include "libsort/mapreduce/job/node/node_main.h"
#include "tools/commands.h"
#include "tools/program.h"

int main(int argc, char** argv) {
  spillway::cli::enable_optional_codecs();
  // A job starts these, and nobody else.
  const std::string_view role = argc == 2 ? argv[1] : "";
  if (role == "--agent") return spillway::mapreduce::run_agent();
  if (role == "--worker") return spillway::mapreduce::run_worker();
  return spillway::cli::run_program(spillway::cli::commands(), {argv, argv + argc},
                                    {spillway::text_parsers()});
}
