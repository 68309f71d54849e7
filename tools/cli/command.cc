#include "tools/cli/command.h"

namespace spillway::cli {
namespace {

constexpr Option kImpliedOptions[] = {
    {.name = "help", .help = "Show this help and exit.", .abbreviates = true},
    {.name = "version", .help = "Show the version and exit.", .abbreviates = true},
};

}  // namespace

std::vector<OptionGroup> all_groups(const Command& command) {
  std::vector<OptionGroup> groups = command.groups;
  groups.push_back({"Information", kImpliedOptions});
  return groups;
}

std::vector<const Option*> all_options(const Command& command) {
  std::vector<const Option*> options;
  for (const OptionGroup& group : all_groups(command)) {
    for (const Option& option : group.options) options.push_back(&option);
  }
  return options;
}

}  // namespace spillway::cli
