// spillway join: sorts two inputs in one budget, and merges them on a key.

#include "tools/commands.h"
#include "tools/sort/arguments.h"

namespace spillway::cli {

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
          "The inputs may be CSV, JSON Lines or Parquet, also one of each, and either may be - for "
          "standard input. The settings for -D are those of sort.",
      .run = run_sort,
  };
}

}  // namespace spillway::cli
