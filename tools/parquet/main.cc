// `spillway sort` hands Parquet files to this program, so that only they pay for loading Arrow.

#include <malloc.h>

#include "libsort/parquet/sort_parquet.h"
#include "tools/commands.h"
#include "tools/program.h"

namespace spillway::cli {
namespace {

template <SortFunction Sort>
Command parquet_command() {
  Command command = sort_command();
  command.run = [](const Command& self, const Invocation& invocation) {
    // Batches and pages come and go all the time, and fresh memory for each takes a quarter of the
    // sort.
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    mallopt(M_ARENA_MAX, 1);  // Each would keep its own peak, beyond the budget.
    return run_sort_with(self, invocation, Sort);
  };
  return command;
}

// `spillway plan` runs the second.
constexpr CommandEntry kParquetCommands[] = {
    {"sort", parquet_command<sort_parquet_files>},
    {"sample", parquet_command<parquet_files::sort_sample>}};

}  // namespace
}  // namespace spillway::cli

int main(int argc, char** argv) {
  return spillway::cli::run_program(spillway::cli::kParquetCommands, {argv, argv + argc}, nullptr);
}
