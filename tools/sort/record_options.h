// The options of a sort of files on a command line. `sort`, `join` and `validate` share them.
#pragma once

#include <spillway/sort_files.h>

#include <functional>

#include "libsort/query/option_table.h"
#include "tools/cli/command.h"

namespace spillway::cli {

// The rows of the library's table that `offers` passes, each group followed by the options of `own`
// that has its title. It keeps the lists for as long as the program runs.
std::vector<OptionGroup> file_option_groups(const std::function<bool(const FileOption&)>& offers,
                                            std::span<const OptionGroup> own = {});

// GNU sort's --sort, which stands for one of the letters.
std::span<const Option> sort_word_option();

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
  bool take_option(const Argument& argument);

  FileSortOptions& options_;
  std::vector<std::string> separators_;
  bool takes_obsolete_keys_;
};

}  // namespace spillway::cli
