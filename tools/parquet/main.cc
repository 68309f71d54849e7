// The other programs hand their work on Parquet to this one, so that only that pays for loading
// Arrow.

#include "libsort/parquet/sort_parquet.h"
#include "tools/commands.h"
#include "tools/program.h"
#include "tools/spread.h"

namespace spillway::cli {
namespace {

template <Stats (*Sort)(const FileSortOptions&)>
int run_sorting(const Command& command, const Invocation& invocation) {
  prepare_heap(true);
  Invocation with_sort = invocation;
  with_sort.parts.sort = Sort;
  return run_sort(command, with_sort);
}

template <Command (*Build)(), Stats (*Sort)(const FileSortOptions&) = sort_parquet_files>
Command sorting() {
  Command command = Build();
  command.run = run_sorting<Sort>;
  return command;
}

// `spillway plan` runs the last two.
constexpr CommandEntry kParquetCommands[] = {
    {"sort", sorting<sort_command>},
    {"join", sorting<join_command>},
    {"diff", sorting<diff_command>},
    {"validate", validate_command},
    {"cat", cat_command},
    {"inspect", inspect_command},
    {"sample", sorting<sort_command, parquet_files::sort_sample>},
    {"sample-join", sorting<join_command, parquet_files::sort_sample>}};

}  // namespace
}  // namespace spillway::cli

int main(int argc, char** argv) {
  using namespace spillway;
  const std::span<char* const> words(argv, argv + argc);
  const cli::Parts parts{.parsers = text_parsers(),
                         .parquet = parquet_files::parquet_part(),
                         .spread = cli::spread_sort};
  if (const std::optional<int> status = cli::run_for_job(words, parts)) return *status;
  return cli::run_program(cli::kParquetCommands, words, parts);
}
