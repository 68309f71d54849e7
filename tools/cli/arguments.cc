// getopt_long abbreviates every long option it is shown, so showing it ours beside GNU's would make
// some of GNU's prefixes ambiguous. The options are therefore kept in two tables, and it is shown
// the second only when the next word spells one of its names in full.
#include "tools/cli/arguments.h"

#include <getopt.h>

#include <algorithm>
#include <cstdlib>

#include "libsort/base/spelling.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

constexpr int kOperandCode = 1;
constexpr int kFirstLongCode = 256;  // Past every letter. Long option i returns this plus i.

bool is_obsolete_position(std::string_view word, char sign) {
  return word.size() > 1 && word[0] == sign && is_digit(word[1]);
}

// "--key=2" gives "--key".
std::string_view without_value(std::string_view word) { return word.substr(0, word.find('=')); }

class Parser {
 public:
  Parser(const Command& command, const Invocation& invocation);
  std::vector<Argument> parse() &&;

 private:
  [[nodiscard]] int word_count() const { return static_cast<int>(words_.size()) - 1; }
  [[nodiscard]] std::string_view next_word() const {
    return next_ < word_count() ? words_[next_] : "";
  }
  [[nodiscard]] bool next_is_output_option() const;
  [[nodiscard]] std::vector<std::string_view> expansions(std::string_view prefix) const;
  [[nodiscard]] const option* table_for(std::string_view word) const;
  [[nodiscard]] const Option* find(int code) const;
  [[nodiscard]] std::string describe_mistake(std::string_view word, bool value_is_missing) const;

  void step();
  void add_operand(std::string_view word);
  void add_option(int code);

  std::vector<const Option*> options_;
  std::vector<std::string> spellings_;  // "--name" for each of options_. The tables point into it.
  std::string letters_ = "-:";          // Operands in order; missing values told apart, silently.
  std::vector<option> abbreviating_;
  std::vector<option> spelled_in_full_;

  std::string program_;
  bool as_gnu_sort_;
  std::vector<char*> words_;  // An argv: the program, the words, a null.
  int next_ = 1;
  bool options_ended_ = false;
  bool seen_file_ = false;
  std::vector<Argument> arguments_;
};

Parser::Parser(const Command& command, const Invocation& invocation)
    : options_(all_options(command)),
      program_(invocation.program),
      as_gnu_sort_(invocation.as_gnu_sort) {
  spellings_.reserve(options_.size());
  for (const Option* entry : options_) {
    const int code = kFirstLongCode + static_cast<int>(spellings_.size());
    const int value_rule = entry->value.empty()       ? no_argument
                           : entry->value_is_optional ? optional_argument
                                                      : required_argument;
    if (entry->letter != 0) {
      letters_ += entry->letter;
      if (value_rule == required_argument) letters_ += ':';
    }
    spellings_.push_back(entry->name.empty() ? "" : concat({"--", entry->name}));
    if (entry->name.empty()) continue;
    auto& table = entry->abbreviates ? abbreviating_ : spelled_in_full_;
    table.push_back({spellings_.back().c_str() + 2, value_rule, nullptr, code});
  }
  abbreviating_.emplace_back();
  spelled_in_full_.emplace_back();

  words_.push_back(program_.data());
  words_.insert(words_.end(), invocation.words.begin(), invocation.words.end());
  words_.push_back(nullptr);
}

std::vector<Argument> Parser::parse() && {
  const bool posixly_correct = std::getenv("POSIXLY_CORRECT") != nullptr;
  optind = 0;  // Makes glibc forget any earlier parse.
  while (next_ < word_count()) {
    if (options_ended_ || (posixly_correct && seen_file_ && !next_is_output_option())) {
      arguments_.push_back({.value = words_[next_++], .after_double_dash = true});
    } else {
      step();
    }
    optind = next_;
  }
  return std::move(arguments_);
}

bool Parser::next_is_output_option() const {
  return next_word().starts_with("-o") && (next_word().size() > 2 || next_ + 1 < word_count());
}

std::vector<std::string_view> Parser::expansions(std::string_view prefix) const {
  std::vector<std::string_view> found;
  for (std::size_t i = 0; i < options_.size(); ++i) {
    if (options_[i]->abbreviates && spellings_[i].starts_with(prefix)) {
      found.emplace_back(spellings_[i]);
    }
  }
  return found;
}

const option* Parser::table_for(std::string_view word) const {
  const std::string_view spelling = without_value(word);
  const bool is_ours =
      std::ranges::find(spellings_, spelling) != spellings_.end() && expansions(spelling).empty();
  return is_ours ? spelled_in_full_.data() : abbreviating_.data();
}

const Option* Parser::find(int code) const {
  if (code >= kFirstLongCode) return options_[code - kFirstLongCode];
  return *std::ranges::find(options_, static_cast<char>(code), &Option::letter);
}

// The wording is glibc's, which scripts around GNU sort have seen for decades.
std::string Parser::describe_mistake(std::string_view word, bool value_is_missing) const {
  if (!word.starts_with("--")) {
    return concat({value_is_missing ? "option requires an argument" : "invalid option", " -- '",
                   std::string(1, static_cast<char>(optopt)), "'"});
  }
  if (optopt >= kFirstLongCode) {
    return concat({"option '--", find(optopt)->name, "' ",
                   value_is_missing ? "requires an argument" : "doesn't allow an argument"});
  }
  if (const auto possible = expansions(without_value(word)); possible.size() > 1) {
    return concat(
        {"option '", word, "' is ambiguous; possibilities: '", join(possible, "' '"), "'"});
  }
  const std::vector<std::string_view> known(spellings_.begin(), spellings_.end());
  return concat({"unrecognized option '", word, "'",
                 as_gnu_sort_ ? "" : suggest(without_value(word), known)});
}

void Parser::step() {
  const std::string_view word = next_word();
  const int code =
      getopt_long(word_count(), words_.data(), letters_.c_str(), table_for(word), nullptr);
  next_ = optind;
  if (code == '?' || code == ':') throw UsageError(describe_mistake(word, code == ':'));
  if (code == -1) {
    options_ended_ = true;
  } else if (code == kOperandCode) {
    add_operand(optarg);
  } else {
    add_option(code);
  }
}

void Parser::add_operand(std::string_view word) {
  arguments_.push_back({.value = std::string(word)});
  if (!is_obsolete_position(word, '+')) {
    seen_file_ = true;
  } else if (is_obsolete_position(next_word(), '-')) {
    arguments_.push_back({.value = words_[next_++]});
  }
}

void Parser::add_option(int code) {
  const Option& option = *find(code);
  if (option.name == "help") throw HelpRequested();
  if (option.name == "version") throw VersionRequested();
  Argument argument{.option = &option, .is_letter = code < kFirstLongCode};
  if (option.declines_non_digits && optarg == words_[next_ - 1] &&
      !std::ranges::all_of(std::string_view(optarg), is_digit)) {
    --next_;
  } else if (optarg != nullptr) {
    argument.value = optarg;
  }
  arguments_.push_back(std::move(argument));
}

}  // namespace

std::vector<Argument> parse_arguments(const Command& command, const Invocation& invocation) {
  return Parser(command, invocation).parse();
}

}  // namespace spillway::cli
