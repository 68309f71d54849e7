// The other programs hand their work on Parquet to this one, so that only that pays for loading
// Arrow.

#include <malloc.h>

#include "libsort/parquet/sort_parquet.h"
#include "tools/commands.h"
#include "tools/program.h"

namespace spillway::cli {
namespace {

template <Stats (*Sort)(const FileSortOptions&)>
int run_sorting(const Command& command, const Invocation& invocation) {
  // Batches and pages come and go all the time, and fresh memory for each takes a quarter of the
  // sort.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
  mallopt(M_ARENA_MAX, 1);  // Each would keep its own peak, beyond the budget.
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
  return cli::run_program(cli::kParquetCommands, {argv, argv + argc},
                          {text_parsers(), parquet_files::parquet_part()});
}
