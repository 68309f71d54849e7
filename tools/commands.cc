#include "tools/commands.h"

namespace spillway::cli {

std::span<const CommandEntry> commands() {
  static constexpr CommandEntry kCommands[] = {
      {"gen", gen_command},         {"cat", cat_command},   {"convert", convert_command},
      {"inspect", inspect_command}, {"docs", docs_command},
  };
  return kCommands;
}

}  // namespace spillway::cli
