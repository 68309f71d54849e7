// The command line of `spillway sort`.
#pragma once

#include <spillway/sort_files.h>

#include "tools/stats/run_files.h"

namespace spillway::cli {

enum class When { never, on_terminal, always };

struct SortArguments {
  FileSortOptions options;
  char check = 0;              // 'c' or 'C'.
  bool has_file_list = false;  // The inputs came from --files0-from.
  RunPaths run_paths;
  When progress = When::on_terminal;
  std::optional<mapreduce::JobConf> job;  // With --executor.
};

std::vector<OptionGroup> sort_option_groups();
std::vector<OptionGroup> join_option_groups();
std::vector<OptionGroup> diff_option_groups();

// Throws UsageError, or BadWord.
SortArguments parse_sort_arguments(const Command& command, const Invocation& invocation);

}  // namespace spillway::cli
