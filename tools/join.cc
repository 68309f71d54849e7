// spillway join: sorts two inputs in one budget, and merges them on a key.

#include "tools/commands.h"
#include "tools/sort/arguments.h"

namespace spillway::cli {
namespace {

constexpr Option kJoinOptions[] = {
    {.name = "on",
     .value = "COLUMN",
     .help =
         "Match rows by COLUMN[:TYPE], a name, a number or a path that both inputs have; repeat "
         "it for more. Without it, whole lines are the key."},
    {.name = "type",
     .value = "TYPE",
     .help =
         "inner, the default, writes each pair of rows that match. left adds the rows of A that "
         "have no match, and full those of B too. semi writes the rows of A that have a match, "
         "and anti those that have none.",
     .choices = "inner left full semi anti"},
    {.name = "limit", .value = "N", .help = "Write only the first N rows."},
};

bool serves_join(const Option& option) {
  constexpr std::string_view kLeftOut[] = {"key",         "stable",      "unique", "record-size",
                                           "key-size",    "by",          "per",    "preset",
                                           "files0-from", "record-start"};
  return std::ranges::count(kLeftOut, option.name) == 0;
}

std::vector<OptionGroup> join_option_groups() {
  static const auto kShared = [] {
    std::vector<std::pair<std::string_view, std::vector<Option>>> groups;
    for (const OptionGroup& group : sort_option_groups()) {
      if (group.title == "Ordering" || group.title == "Results" || group.title == "Modes") continue;
      std::vector<Option>& kept = groups.emplace_back(group.title, std::vector<Option>()).second;
      std::ranges::copy_if(group.options, std::back_inserter(kept), serves_join);
    }
    return groups;
  }();
  std::vector<OptionGroup> groups = {{"Options", kJoinOptions}};
  for (const auto& [title, options] : kShared) groups.push_back({title, options});
  return groups;
}

}  // namespace

Command join_command() {
  return {
      .name = "join",
      .summary = "Join two files of any size, sorted or not",
      .operands = "A B",
      .examples = {{"Add each order's customer",
                    "spillway join --csv --on customer --type left orders.csv customers.csv"},
                   {"Find the lines of one file that another lacks",
                    "spillway join --type anti new.txt old.txt"}},
      .groups = join_option_groups(),
      .notes =
          "A joined row has the cells of A, and then those of B without the key. The result is "
          "in the order of the keys, and rows with one key stay in input order. A missing "
          "value matches nothing, as in SQL.\n\n"
          "Either input may be - for standard input. The settings for -D are those of sort.",
      .run = run_sort,
  };
}

}  // namespace spillway::cli
