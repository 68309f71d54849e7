// The options that say what a record is, how records are ordered, and what is wanted of them.
// `sort`, `join` and `validate` share them.
#pragma once

#include <spillway/sort_files.h>

#include <span>

#include "tools/cli/command.h"

namespace spillway::cli {

std::vector<OptionGroup> record_option_groups();

class RecordOptionParser {
 public:
  // Fills in `options`, which it borrows.
  RecordOptionParser(const Command& command, const Invocation& invocation,
                     FileSortOptions& options);

  // Takes arguments[at], and perhaps the next, if it is one of these options or an operand. Returns
  // how many it took.
  std::size_t take(std::span<const Argument> arguments, std::size_t at);

  // After the last argument.
  void finish();

 private:
  std::size_t take_operand(std::span<const Argument> rest);
  bool take_gnu_option(const Argument& argument);
  bool take_format(const Argument& argument);
  bool take_table_option(const Argument& argument);
  bool take_result_option(const Argument& argument);

  FileSortOptions& options_;
  std::vector<std::string> separators_;
  bool takes_obsolete_keys_;
};

}  // namespace spillway::cli
