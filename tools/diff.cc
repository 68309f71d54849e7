// spillway diff: sorts two tables in one budget, and writes the rows that differ.

#include "tools/commands.h"
#include "tools/sort/arguments.h"

namespace spillway::cli {

Command diff_command() {
  return {
      .name = "diff",
      .summary = "Compare two tables of any size, sorted or not",
      .operands = "--on KEY OLD NEW",
      .examples = {{"See what has changed since yesterday",
                    "spillway diff --on id old.csv new.csv"},
                   {"Check an export against its source",
                    "spillway diff --on id users.parquet users.csv"}},
      .groups = diff_option_groups(),
      .notes =
          "The result is in the order of the keys. Its first column, change, is added, removed, or "
          "before followed by after. "
          "Columns match by name, and one that a table lacks counts as empty. A key that a table "
          "has twice is an error.\n\n"
          "Cells are compared, and not how they are quoted or separated. A cell of CSV is text, "
          "unless --column or the other table gives its type. "
          "An input is CSV unless it is Parquet, is named .jsonl, or an option says otherwise.\n\n"
          "The exit status is 0 if the tables have the same rows, 1 if they differ, and 2 on any "
          "error.",
      .run = run_sort,
  };
}

}  // namespace spillway::cli
