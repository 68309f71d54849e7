// One row for each option of a sort of files. The commands' parsers and help, Python's arguments,
// the refusals of joins and of Parquet, and the facts of --resume all come from it.
#pragma once

#include <spillway/sort_files.h>
#include <span>
#include <variant>

#include "libsort/base/option.h"

namespace spillway {

struct FileOption {
  template <typename Value>
  using Of = Value FileSortOptions::*;
  using Member = std::variant<Of<bool>, Of<std::string>, Of<std::optional<std::string>>,
                              Of<std::vector<std::string>>, Of<std::optional<char>>,
                              Of<std::size_t>, Of<std::optional<std::uint64_t>>>;
  enum Trait : unsigned {
    for_joins = 1,    // A join takes it.
    for_parquet = 2,  // It applies where all inputs are Parquet.
    is_fact = 4,      // --resume saves it as it is written, since it changes the result.
    is_alias = 8,     // Another row has its member.
  };

  std::string_view group;  // Of the help.
  Option option;
  Member member;
  unsigned traits = 0;
  std::string_view implied_value;  // What it means without a value, unless its member is a bool.
  std::string_view member_name;    // If that is not its own name, with underscores.

  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
  // As a message names it, such as "--csv" or "-k".
  [[nodiscard]] std::string spelling() const;
  [[nodiscard]] std::string name_of_member() const;
  // What it has been given, each as a command line has it. A flag that is set has "on".
  [[nodiscard]] std::vector<std::string> values_in(const FileSortOptions& options) const;
  void reset_in(FileSortOptions& options) const;
};

std::span<const FileOption> file_options();

// The first that is given and lacks `trait`, or null.
const FileOption* first_option_without(FileOption::Trait trait, const FileSortOptions& options);

}  // namespace spillway
