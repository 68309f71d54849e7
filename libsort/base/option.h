// How an option is written on a command line, and what its help says.
#pragma once

#include <string_view>

namespace spillway {

struct Option {
  char letter = 0;                 // 0 if there is no short form.
  std::string_view name;           // Without the dashes; empty if there is no long form.
  std::string_view value;          // Such as "FILE", "DIR" or "N"; empty if it takes none.
  std::string_view help;           // Empty hides the option.
  std::string_view choices;        // Words for completion, separated by spaces.
  bool value_is_optional = false;  // Then only --name=VALUE gives one, and the letter takes none.
  // GNU sort's options may be cut to a prefix. Ours may not, so they take none of GNU's prefixes.
  bool abbreviates = false;
  // GNU sort's -y: a value in a word of its own is taken only if it is all digits.
  bool declines_non_digits = false;
};

constexpr Option gnu_option(char letter, std::string_view name, std::string_view value,
                            std::string_view help, std::string_view choices = "") {
  return {letter, name, value, help, choices, false, true};
}

constexpr std::string_view kCodecChoices =
    "none deflate gzip bgzf bzip2 snappy lz4 zstd xz lzo lzop";

}  // namespace spillway
