#include "tools/sort/stats_json.h"

#include <nlohmann/json.hpp>

#include "libsort/base/machine.h"
#include "libsort/base/settings_table.h"
#include "libsort/io/io.h"

namespace spillway::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kStatsVersion = 1;
constexpr std::array kTriggerNames = {"threshold", "data", "metadata", "full", "flush", "oversize"};

Json settings_json(const Settings& settings) {
  Json json = {{"memory_bytes", *settings.memory_bytes},
               {"buffer_bytes", *settings.buffer_bytes},
               {"threads", *settings.threads},
               {"temp_directories", settings.temp_directories}};
  for (const SettingInfo& setting : settings_table()) {
    const std::string text = setting.print(settings);
    const Json value = Json::accept(text) ? Json::parse(text) : Json(text);
    for (const std::string_view name : {setting.name, setting.alias}) {
      if (!name.empty()) json[std::string(name)] = value;
    }
  }
  return json;
}

}  // namespace

std::string stats_json(Stats stats, double seconds) {
  if (stats.settings.io == IoBackend::uring && !uring_is_available())
    stats.settings.io = IoBackend::sync;
  Json spills = Json::array();
  for (const SpillStats& spill : stats.spills) {
    spills.push_back({{"records", spill.records},
                      {"bytes", spill.bytes},
                      {"stored_bytes", spill.stored_bytes},
                      {"trigger", kTriggerNames.at(static_cast<std::size_t>(spill.trigger))},
                      {"seconds", spill.seconds}});
  }
  Json merges = Json::array();
  for (const MergeStats& merge : stats.merges) {
    merges.push_back(
        {{"inputs", merge.inputs}, {"bytes", merge.bytes}, {"threads", merge.threads}});
  }
  Json phases = Json::object();
  for (const PhaseStats& phase : stats.phases) {
    phases[phase.name] = {{"seconds", phase.seconds}, {"cpu_seconds", phase.cpu_seconds}};
  }
  const Json json = {{"version", kStatsVersion},
                     {"seconds", seconds},
                     {"cpu_seconds", process_cpu_seconds()},
                     {"blocked_seconds", stats.blocked_seconds},
                     {"peak_rss_bytes", peak_resident_bytes()},
                     {"peak_temp_bytes", stats.peak_temp_bytes},
                     {"io", stats.settings.io == IoBackend::uring ? "uring" : "sync"},
                     {"counters", stats.counters},
                     {"phases", phases},
                     {"spills", spills},
                     {"merges", merges},
                     {"settings", settings_json(stats.settings)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace spillway::cli
