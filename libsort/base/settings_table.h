// The one table of named settings. Parsing, statistics and the reference page all read it.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include <spillway/settings.h>

namespace spillway {

// In the order of SpillTrigger.
constexpr std::array<std::string_view, 7> kTriggerNames = {
    "threshold", "data", "metadata", "full", "flush", "oversize", "resumed"};

struct SettingInfo {
  std::string_view name;
  std::string_view alias;  // Hadoop's other name for it, if any.
  std::string_view values;
  std::string_view default_value;
  std::string_view help;
  bool (*parse)(Settings&, std::string_view value);  // False if it is not one of `values`.
  std::string (*print)(const Settings&);
};

std::span<const SettingInfo> settings_table();

// Throws Error (invalid_argument) if a member was assigned a value that set() would refuse.
void validate(const Settings& settings);

}  // namespace spillway
