// The first screen of `spillway sort --help`.
#pragma once

#include "tools/cli/command.h"

namespace spillway::cli {

inline constexpr Essential kSortEssentials[] = {
    {"-k 2,2", "Sort lines by field 2; -t names the separator."},
    {"-n, -r, -u", "Compare numbers; reverse; drop repeats."},
    {"-o FILE", "Write to FILE, which may be an input."},
    {"-S 1G", "Stay within this much memory, and spill to disk."},
    {"--csv, --jsonl", "Read a table. Parquet needs no option."},
    {"--by price:number:desc", "Sort a table by a column; repeat it for more."},
    {"--per shop", "Group the rows by a column."},
    {"--count, --sum price", "Write one row for each group, with its totals."},
    {"--limit 10", "Keep the first rows, or those of each group."},
    {"DIR", "Read all the files under a directory."},
    {"--partition-by day -o DIR", "Write a directory for each value of a column."},
    {"spillway join", "Pair the rows of two tables by a key."},
    {"spillway diff", "Find the rows that differ between two tables."},
};

}  // namespace spillway::cli
