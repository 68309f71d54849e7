// sort's --conf: the engine's settings from Hadoop's XML files. Their other keys do not apply.
#pragma once

#include <spillway/job_conf.h>
#include <spillway/settings.h>

#include "tools/cli/command.h"

namespace spillway::cli {

class SettingsFiles {
 public:
  // Applies the files among `arguments`.
  SettingsFiles(std::span<const Argument> arguments, const Invocation& invocation,
                Settings& settings);

  // After the other options: undoes, with a warning, what they did to final properties.
  void restore_finals(Settings& settings) const;

 private:
  const Invocation& invocation_;
  std::optional<mapreduce::JobConf> conf_;  // Most sorts have none, and need not pay for one.
};

}  // namespace spillway::cli
