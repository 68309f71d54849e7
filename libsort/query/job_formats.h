// Settles which files a job reads, in which formats, and what its output is.
//
// An input is Parquet by its first bytes. Names such as a.csv or a.jsonl only count where text has
// to be read as a table anyway, and no option says how.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <spillway/sort_files.h>
#include "libsort/query/inputs/input_list.h"

namespace spillway {

struct JobFormats {
  std::vector<InputList> inputs;  // One, or the left and the right.
  bool needs_tables = false;      // JSON Lines are read as a table too.
  std::optional<TableFormat> converts_to;
  // If the output is a directory: the extension of its files, before that of any codec.
  std::optional<std::string> data_set_extension;

  [[nodiscard]] bool reads(TableFormat format) const {
    return std::ranges::count(inputs, format, &InputList::format) > 0;
  }
};

// Throws a UsageError, or Error for a directory that cannot be listed.
JobFormats settle_formats(const FileSortOptions& options);
// The same for inputs that are listed already. Those whose format is `other` get one.
JobFormats settle_formats(const FileSortOptions& options, std::vector<InputList> inputs);

}  // namespace spillway
