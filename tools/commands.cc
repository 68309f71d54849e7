#include "tools/commands.h"

namespace spillway::cli {

std::span<const CommandEntry> commands() {
  static constexpr CommandEntry kCommands[] = {
      {"sort", sort_command},         {"join", join_command},       {"diff", diff_command},
      {"validate", validate_command}, {"gen", gen_command},         {"cat", cat_command},
      {"convert", convert_command},   {"inspect", inspect_command}, {"probe", probe_command},
      {"plan", plan_command},         {"tune", tune_command},       {"job", job_command},
      {"map", map_command},           {"reduce", reduce_command},   {"serve", serve_command},
      {"conf", conf_command},         {"docs", docs_command},
  };
  return kCommands;
}

}  // namespace spillway::cli
