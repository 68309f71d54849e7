// The options that say what a record is and how records are ordered. `sort` and `validate` share
// them.
#pragma once

#include <span>

#include "libsort/sort/input_files.h"
#include "tools/cli/command.h"

namespace spillway::cli {

std::vector<OptionGroup> record_option_groups();

// GNU sort ends with status 1, not 2, when --sort or --check is given a word that it does not know.
class BadWord : public UsageError {
 public:
  using UsageError::UsageError;
};

// The index of the one of the option's choices that the argument's value is a prefix of.
std::size_t choose_word(const Argument& argument);

// For an option that may be repeated only with the same value.
void set_once(std::optional<std::string>& value, const Argument& argument);

class RecordOptionParser {
 public:
  explicit RecordOptionParser(const Invocation& invocation);

  // Takes arguments[at], and perhaps the next, if it is one of these options or an operand. Returns
  // how many it took.
  std::size_t take(std::span<const Argument> arguments, std::size_t at);

  // The operands that are not obsolete keys.
  std::vector<std::string>& files() { return files_; }

  // Checks the options against each other, and loads the locale.
  RecordOptions finish();
  // After finish(): whether -R has a salt that no later command can have again.
  [[nodiscard]] bool shuffles_by_chance() const { return shuffles_by_chance_; }

 private:
  std::size_t take_operand(std::span<const Argument> rest);
  bool take_gnu_option(const Argument& argument);
  bool take_own_option(const Argument& argument);
  void settle_separator();
  void settle_table();
  void check_fixed_records() const;

  RecordOptions options_;
  std::vector<std::string> files_;
  std::vector<std::string> separators_;
  std::optional<std::string> random_source_;
  bool stable_ = false;
  bool shuffles_by_chance_ = false;
  bool takes_obsolete_keys_;
};

}  // namespace spillway::cli
