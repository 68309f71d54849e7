// The values of GNU sort's options, read by its rules. Every mistake here is a GnuMistake.
#pragma once

#include "libsort/keys/gnu_wording.h"
#include "tools/cli/command.h"

namespace spillway::cli {

// What GNU sort adds to a few of its messages.
constexpr const char* kGnuHelpHint = "\nTry 'sort --help' for more information.";

// GNU sort ends with status 1, not 2, when --sort or --check is given a word that it does not know.
class BadWord : public GnuMistake {
 public:
  using GnuMistake::GnuMistake;
};

// The index of the one of the option's choices that the argument's value is a prefix of.
std::size_t choose_word(const Argument& argument);

// For an option that may be repeated only with the same value. `plural` names what it takes.
void set_once(std::optional<std::string>& value, const Argument& argument, std::string_view plural);

// Unless the program runs `as_gnu_sort`, it also takes the sizes that parse_size() does.
std::uint64_t parse_memory(const Argument& argument, bool as_gnu_sort);
std::uint64_t parse_parallel(const Argument& argument);
std::uint64_t parse_batch_size(const Argument& argument);

// The names in the file of --files0-from.
std::vector<std::string> read_file_names(const std::string& path);

}  // namespace spillway::cli
