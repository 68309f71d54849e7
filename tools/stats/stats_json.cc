#include "tools/stats/stats_json.h"

#include <nlohmann/json.hpp>

#include "libsort/base/machine.h"
#include "libsort/base/settings_table.h"
#include "libsort/io/io.h"
#include "libsort/task/parameters.h"

namespace spillway::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kStatsVersion = 1;
constexpr std::array kTriggerNames = {"threshold", "data", "metadata", "full", "flush", "oversize"};

Json typed(const std::string& text) {
  const Json parsed = Json::parse(text, nullptr, false);
  return parsed.is_number() || parsed.is_boolean() ? parsed : Json(text);
}

void put_setting(Json& json, std::string_view name, std::string_view alias, const Json& value) {
  json[std::string(name)] = value;
  if (!alias.empty()) json[std::string(alias)] = value;
}

Json settings_json(const Settings& settings) {
  Json json = {{"memory_bytes", settings.memory_bytes.value_or(0)},
               {"buffer_bytes", settings.buffer_bytes.value_or(0)},
               {"threads", settings.threads.value_or(1)},
               {"temp_directories", settings.temp_directories}};
  for (const SettingInfo& setting : settings_table()) {
    put_setting(json, setting.name, setting.alias, typed(setting.print(settings)));
  }
  return json;
}

Json sort_json(Stats stats, double seconds) {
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
  return {{"version", kStatsVersion},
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
}

// The engine's settings are there already, as they took effect.
void add_parameters(Json& settings, const mapreduce::JobConf& conf) {
  using Kind = mapreduce::Domain::Kind;
  for (const mapreduce::Parameter& parameter : mapreduce::parameters()) {
    const std::optional<std::string> text = conf.get(parameter.name);
    const Kind kind = parameter.domain.kind;
    if (kind == Kind::engine) continue;
    put_setting(settings, parameter.name, parameter.old_name,
                !text                    ? Json()
                : kind == Kind::flag     ? Json(conf.get_bool(parameter.name))
                : kind == Kind::integer  ? Json(conf.get_int(parameter.name))
                : kind == Kind::fraction ? Json(conf.get_double(parameter.name))
                                         : Json(*text));
  }
}

// Hadoop's own go by their bare names, and the user's by GROUP.NAME.
void add_counters(Json& json, const mapreduce::Counters& counters) {
  for (const auto& [group, members] : counters) {
    const bool is_hadoops = group.starts_with("org.apache.hadoop.") || group == "Shuffle Errors";
    const std::string prefix = is_hadoops ? "" : group + ".";
    for (const auto& [name, value] : members) json["counters"][prefix + name] = value;
  }
  json["counter_groups"] = counters;
}

void add_shuffle(Json& json, const mapreduce::ShuffleStats& shuffle) {
  json["shuffle"] = {{"memory_limit_bytes", shuffle.memory_limit_bytes},
                     {"peak_memory_bytes", shuffle.peak_memory_bytes},
                     {"kept_memory_bytes", shuffle.kept_memory_bytes},
                     {"outputs_to_memory", shuffle.outputs_to_memory},
                     {"outputs_to_disk", shuffle.outputs_to_disk},
                     {"copiers", shuffle.copiers},
                     {"peak_copies", shuffle.peak_copies}};
  for (std::size_t i = 0; i < shuffle.merges.size(); ++i) {
    const mapreduce::ShuffleMergeStats& merge = shuffle.merges[i];
    json["merges"][i].update({{"trigger", merge.trigger},
                              {"memory_inputs", merge.memory_inputs},
                              {"disk_inputs", merge.disk_inputs}});
  }
}

std::string printed(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string stats_json(const Stats& stats, double seconds) {
  return printed(sort_json(stats, seconds));
}

std::string stats_json(const mapreduce::TaskStats& stats, double seconds) {
  Json json = sort_json(stats.sort, seconds);
  add_counters(json, stats.counters);
  add_parameters(json["settings"], stats.conf);
  json["status"] = stats.status;
  if (stats.shuffle) add_shuffle(json, *stats.shuffle);
  return printed(json);
}

std::string stats_json(const mapreduce::JobResult& result, double seconds) {
  constexpr std::array kOutcomes = {"succeeded", "failed", "killed"};
  Json json = sort_json(result.sort, seconds);
  add_counters(json, result.counters);
  add_parameters(json["settings"], result.conf);
  json["job"] = result.id;
  json["outcome"] = kOutcomes.at(static_cast<std::size_t>(result.outcome));
  json["abandoned_tasks"] = result.abandoned_tasks;
  Json& attempts = json["attempts"] = Json::array();
  for (const mapreduce::AttemptReport& attempt : result.attempts) {
    attempts.push_back({{"id", attempt.id},
                        {"node", attempt.node},
                        {"outcome", kOutcomes.at(static_cast<std::size_t>(attempt.outcome))},
                        {"start_seconds", attempt.start_seconds},
                        {"end_seconds", attempt.end_seconds}});
  }
  return printed(json);
}

}  // namespace spillway::cli
