#include "tools/cli/man_page.h"

#include "tools/cli/help.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

// One line of text. Hyphens and quotes are kept from turning typographic, so they can be pasted.
std::string text_line(std::string_view text) {
  std::string line = text.starts_with('.') ? "\\&" : "";
  for (const char byte : text) {
    switch (byte) {
      case '\\':
        line += "\\e";
        break;
      case '-':
        line += "\\-";
        break;
      case '\'':
        line += "\\(aq";
        break;
      case '`':
        line += "\\(ga";
        break;
      case '^':
        line += "\\(ha";
        break;
      case '~':
        line += "\\(ti";
        break;
      default:
        line += byte;
    }
  }
  return line + '\n';
}

std::string tagged(std::string_view tag, std::string_view text) {
  return concat({".TP\n.B ", text_line(tag), text_line(text)});
}

std::string head(std::string_view page, std::string_view summary, std::string_view program,
                 std::string_view usage) {
  return concat({".TH ", page, " 1 \"\" \"", version_line(), "\" \"Spillway Manual\"\n.nh\n.ad l\n",
                 ".SH NAME\n", text_line(concat({page, " - ", summary})), ".SH SYNOPSIS\n.B ",
                 text_line(program), text_line(usage)});
}

std::string notes_section(std::string_view notes) {
  std::string section = notes.empty() ? "" : ".SH NOTES\n";
  for (const std::string_view paragraph : split(notes, "\n\n")) {
    section += ".PP\n";
    for (const std::string_view line : split(paragraph, "\n")) {
      section += line.starts_with(' ') ? ".nf\n" + text_line(line) + ".fi\n" : text_line(line);
    }
  }
  return section;
}

}  // namespace

std::string command_man_page(const Command& command) {
  std::string page =
      head(concat({"spillway-", command.name}), command.summary,
           concat({"spillway ", command.name}), concat({"[OPTION]... ", command.operands}));
  if (!command.examples.empty()) page += ".SH EXAMPLES\n";
  for (const Example& example : command.examples) {
    page += concat({".PP\n", text_line(example.purpose), ".RS\n.EX\n",
                    text_line(example.command_line), ".EE\n.RE\n"});
  }
  page += ".SH OPTIONS\n";
  for (const OptionGroup& group : all_groups(command)) {
    std::string entries;
    for (const Option& option : group.options) {
      if (!option.help.empty()) entries += tagged(option_synopsis(option), option.help);
    }
    if (!entries.empty()) page += concat({".SS ", text_line(group.title), entries});
  }
  return page + notes_section(command.notes) + ".SH SEE ALSO\n.BR spillway (1)\n";
}

std::string program_man_page(std::span<const Command> commands) {
  std::string page =
      head("spillway", kProgramSummary, "spillway", "COMMAND [OPTION]... [OPERAND]...");
  page += ".SH COMMANDS\n";
  for (const Command& command : commands) {
    page += tagged(concat({"spillway-", command.name, "(1)"}), command.summary);
  }
  return page + ".SH EXIT STATUS\n" + tagged("0", "Success.") +
         tagged("1", "A check found disorder or a difference.") + tagged("2", "An error.");
}

}  // namespace spillway::cli
