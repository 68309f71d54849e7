#include "tools/cli/help.h"

#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

constexpr std::size_t kWidth = 80;
constexpr std::size_t kOptionHelpColumn = 30;
constexpr std::size_t kCommandSummaryColumn = 13;

// Fills lines with the words of `text`. The first starts with `line`, the others with `indent`.
std::string wrap(std::string line, std::size_t indent, std::string_view text) {
  std::string wrapped;
  bool line_has_words = false;
  for (const std::string_view word : split(text, " ")) {
    if (line_has_words && line.size() + 1 + word.size() > kWidth) {
      wrapped += line + '\n';
      line.assign(indent, ' ');
    } else if (line_has_words) {
      line += ' ';
    }
    line += word;
    line_has_words = true;
  }
  return wrapped + line + '\n';
}

std::string two_columns(std::string label, std::size_t column, std::string_view text) {
  if (label.size() + 2 > column) return label + '\n' + wrap(std::string(column, ' '), column, text);
  label.resize(column, ' ');
  return wrap(label, column, text);
}

// Breaks with backslashes outside quotes, so that the result can still be pasted into a shell.
std::string wrap_command_line(std::string_view command_line) {
  std::string wrapped;
  std::string line = " ";
  char quote = 0;
  for (const std::string_view word : split(command_line, " ")) {
    if (quote == 0 && line.size() + word.size() + 3 > kWidth) {
      wrapped += line + " \\\n";
      line = "     ";
    }
    line += concat({" ", word});
    for (const char byte : word) {
      if (byte == quote) {
        quote = 0;
      } else if (quote == 0 && (byte == '\'' || byte == '"')) {
        quote = byte;
      }
    }
  }
  return wrapped + line + '\n';
}

std::string example_help(const Example& example) {
  return wrap("  # ", 4, example.purpose) + wrap_command_line(example.command_line);
}

std::string essentials_help(std::span<const Essential> essentials) {
  if (essentials.empty()) return "";
  std::string rows = "\n";
  for (const Essential& essential : essentials)
    rows += two_columns(concat({"  ", essential.words}), kOptionHelpColumn, essential.effect);
  return rows + "\nExamples and all options follow.\n";
}

std::string group_help(const OptionGroup& group) {
  std::string rows;
  for (const Option& option : group.options) {
    if (option.help.empty()) continue;
    rows += two_columns((option.letter != 0 ? "  " : "      ") + option_synopsis(option),
                        kOptionHelpColumn, option.help);
  }
  return rows.empty() ? "" : concat({"\n", group.title, ":\n", rows});
}

}  // namespace

std::string option_synopsis(const Option& option) {
  std::string synopsis;
  if (option.letter != 0) synopsis = {'-', option.letter};
  if (option.name.empty()) {
    return option.value.empty() ? synopsis : concat({synopsis, " ", option.value});
  }
  synopsis += concat({synopsis.empty() ? "--" : ", --", option.name});
  if (option.value.empty()) return synopsis;
  return option.value_is_optional ? concat({synopsis, "[=", option.value, "]"})
                                  : concat({synopsis, "=", option.value});
}

std::string command_help(const Command& command, std::string_view program) {
  std::string help = wrap("Usage: ", 9, concat({program, " [OPTION]... ", command.operands}));
  help += wrap("", 0, command.summary);
  help += essentials_help(command.essentials);
  if (!command.examples.empty()) help += "\nExamples:\n";
  for (const Example& example : command.examples) help += example_help(example);
  for (const OptionGroup& group : all_groups(command)) help += group_help(group);
  for (const std::string_view paragraph : split(command.notes, "\n\n")) {
    help += '\n';
    for (const std::string_view line : split(paragraph, "\n")) {
      help += line.starts_with(' ') ? concat({line, "\n"}) : wrap("", 0, line);
    }
  }
  return help;
}

std::string program_help(std::span<const Command> commands) {
  std::string help =
      concat({"Usage: spillway COMMAND [OPTION]... [OPERAND]...\n", kProgramSummary, "\n"});
  help += "\nExamples:\n";
  for (const Command& command : commands) {
    if (!command.examples.empty()) help += example_help(command.examples.front());
  }
  help += "\nCommands:\n";
  for (const Command& command : commands) {
    help += two_columns(concat({"  ", command.name}), kCommandSummaryColumn, command.summary);
  }
  return help + "\n'spillway help COMMAND' describes a command and its options.\n";
}

std::string version_line() { return "spillway " SPILLWAY_VERSION; }

}  // namespace spillway::cli
