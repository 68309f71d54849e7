#include "tools/cli/completion.h"

#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

enum class ValueKind { choice, file, directory, other };

ValueKind value_kind(const Option& option) {
  if (!option.choices.empty()) return ValueKind::choice;
  if (option.value.starts_with("FILE") || option.value == "INPUT") return ValueKind::file;
  return option.value == "DIR" ? ValueKind::directory : ValueKind::other;
}

std::string command_names(std::span<const Command> commands) {
  std::string names;
  for (const Command& command : commands) names += concat({command.name, " "});
  return names;
}

std::string single_quoted(std::string_view text) {
  return concat({"'", escape_with("'\\'", "'", text), "'"});
}

// Bash splits "--kind=ra" into three words. `option` is "--kind=" then, and "--kind" for "--kind
// ra".
constexpr std::string_view kBashHead = R"sh(# bash completion for spillway

_spillway_offer() {
  mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
  if [[ $1 != -W ]]; then compopt -o filenames 2>/dev/null; fi
  return 0
}

_spillway() {
  local current=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
  if [[ $current == = ]]; then
    current='' option+='='
  elif [[ $option == = ]]; then
    option=${COMP_WORDS[COMP_CWORD - 2]}=
  fi
  COMPREPLY=()
)sh";

std::string bash_value_case(const Option& option) {
  std::vector<std::string> patterns;
  if (!option.name.empty()) patterns.push_back(concat({"--", option.name, "="}));
  if (!option.value_is_optional) {
    if (!option.name.empty()) patterns.push_back(concat({"--", option.name}));
    if (option.letter != 0) patterns.push_back({'-', option.letter});
  }
  std::string offer;
  switch (value_kind(option)) {
    case ValueKind::choice:
      offer = "_spillway_offer -W " + single_quoted(option.choices);
      break;
    case ValueKind::file:
      offer = "_spillway_offer -f";
      break;
    case ValueKind::directory:
      offer = "_spillway_offer -d";
      break;
    case ValueKind::other:
      break;
  }
  const std::vector<std::string_view> views(patterns.begin(), patterns.end());
  return concat({"    ", join(views, " | "), ") ", offer, " ;;\n"});
}

std::string bash_command_case(const Command& command) {
  std::string value_cases;
  std::string spellings;
  for (const Option* option : all_options(command)) {
    if (option->help.empty()) continue;
    if (!option->value.empty()) value_cases += bash_value_case(*option);
    if (option->letter != 0) spellings += {'-', option->letter, ' '};
    if (!option->name.empty()) spellings += concat({"--", option->name, " "});
  }
  const std::string operands =
      command.operand_choices.empty() ? "-f" : "-W " + single_quoted(command.operand_choices);
  return concat({"  ", command.name, ")\n    case $option in\n", value_cases,
                 "    *)\n      if [[ $current == -* ]]; then\n        _spillway_offer -W '",
                 spellings, "'\n      else\n        _spillway_offer ", operands,
                 "\n      fi\n      ;;\n    esac\n    ;;\n"});
}

std::string zsh_action(const Option& option) {
  switch (value_kind(option)) {
    case ValueKind::choice:
      return concat({"(", option.choices, ")"});
    case ValueKind::file:
      return "_files";
    case ValueKind::directory:
      return "_files -/";
    case ValueKind::other:
      break;
  }
  return " ";
}

// Specifications for _arguments. Each starts with '*', since any option may be repeated.
std::string zsh_option_specs(const Option& option) {
  const std::string help = concat({"[", escape_with("\\", "\\[]:", option.help), "]"});
  const std::string value = concat({escape_with("\\", ":", option.value), ":", zsh_action(option)});
  const bool needs_value = !option.value.empty() && !option.value_is_optional;
  std::string specs;
  const auto add = [&](std::initializer_list<std::string_view> pieces) {
    specs += " \\\n    " + single_quoted(concat(pieces));
  };
  if (option.letter != 0) {
    const std::string_view letter(&option.letter, 1);
    needs_value ? add({"*-", letter, "+", help, ":", value}) : add({"*-", letter, help});
  }
  if (option.name.empty()) return specs;
  if (option.value.empty()) {
    add({"*--", option.name, help});
  } else {
    add({"*--", option.name, needs_value ? "=" : "=-", help, needs_value ? ":" : "::", value});
  }
  return specs;
}

std::string zsh_command_case(const Command& command) {
  std::string text = concat({command.name, ")\n  _arguments -s -S"});
  for (const Option* option : all_options(command)) {
    if (!option->help.empty()) text += zsh_option_specs(*option);
  }
  const std::string operands = command.operand_choices.empty()
                                   ? "*:file:_files"
                                   : concat({"*:word:(", command.operand_choices, ")"});
  return concat({text, " \\\n    ", single_quoted(operands), "\n  ;;\n"});
}

}  // namespace

std::string bash_completion(std::span<const Command> commands) {
  std::string script(kBashHead);
  script += concat({"  if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then\n",
                    "    _spillway_offer -W '", command_names(commands), "help --help --version'\n",
                    "    return\n  fi\n  case ${COMP_WORDS[1]} in\n"});
  for (const Command& command : commands) script += bash_command_case(command);
  return script + "  esac\n}\n\ncomplete -F _spillway spillway\n";
}

std::string zsh_completion(std::span<const Command> commands) {
  std::string script = "#compdef spillway\n\nlocal -a subcommands=(\n";
  for (const Command& command : commands) {
    script += concat({"  ", single_quoted(concat({command.name, ":", command.summary})), "\n"});
  }
  script += R"sh(  'help:Describe a command'
)
if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
)sh";
  for (const Command& command : commands) script += zsh_command_case(command);
  return script + "esac\n";
}

}  // namespace spillway::cli
