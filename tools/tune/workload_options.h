// The options with which `plan` and `tune` are told what work is meant: those of sort, map or job.
#pragma once

#include "libsort/tune/workload.h"
#include "tools/cli/command.h"

namespace spillway::cli {

// `own` and then the others.
std::vector<OptionGroup> workload_option_groups(std::span<const Option> own);

extern const std::string_view kWorkloadNotes;

struct WorkloadArguments {
  tune::Kind kind = tune::Kind::sort;
  bool joins = false;              // That is a kind of sort.
  std::vector<std::string> words;  // The options for that command, but for -S.
  std::optional<std::string> memory;
  std::vector<std::string> inputs;
  std::vector<std::string> other_files;  // Those that the options name.
  std::vector<Argument> own;

  // Parses them as that command does.
  [[nodiscard]] tune::Workload workload(const Invocation& invocation) const;
  // The last that was given.
  [[nodiscard]] std::optional<std::string> value(std::string_view name) const;
};

WorkloadArguments parse_workload_arguments(const Command& command, const Invocation& invocation);

// Columns that line up. A row that is short has its last cell spread.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace spillway::cli
