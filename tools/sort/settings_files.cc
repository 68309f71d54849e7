#include "tools/sort/settings_files.h"

#include "libsort/mapreduce/task/conf/parameters.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/conf_options.h"

namespace spillway::cli {

SettingsFiles::SettingsFiles(std::span<const Argument> arguments, const Invocation& invocation,
                             Settings& settings)
    : invocation_(invocation) {
  for (const Argument& argument : arguments) {
    if (argument.is("conf")) (conf_ ? *conf_ : conf_.emplace()).load(*argument.value);
  }
  if (!conf_) return;
  report_warnings(invocation, *conf_);
  for (const SettingInfo& setting : settings_table()) {
    if (conf_->is_set(setting.name)) mapreduce::apply_setting(*conf_, setting.name, settings);
  }
}

void SettingsFiles::restore_finals(Settings& settings) const {
  if (!conf_) return;
  for (const SettingInfo& setting : settings_table()) {
    const mapreduce::JobConf::Property& property = conf_->properties().find(setting.name)->second;
    if (!property.is_final) continue;
    const std::string asked_for = setting.print(settings);
    mapreduce::apply_setting(*conf_, setting.name, settings);
    if (setting.print(settings) == asked_for) continue;
    report(invocation_.program,
           concat({"warning: ignoring the value '", asked_for, "' for ", setting.name,
                   ", because it is final in ", property.origin}));
  }
}

}  // namespace spillway::cli
