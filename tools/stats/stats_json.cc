#include "tools/stats/stats_json.h"

#include <nlohmann/json.hpp>

#include "libsort/base/machine.h"
#include "libsort/base/settings_table.h"
#include "libsort/io/io.h"
#include "libsort/mapreduce/task/conf/parameters.h"

namespace spillway::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kStatsVersion = 1;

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

Json spans_json(const std::vector<Timeline::Span>& spans) {
  Json json = Json::array();
  for (const Timeline::Span& span : spans) {
    json.push_back(Json::array({span.activity, span.thread, span.start_seconds, span.end_seconds}));
  }
  return json;
}

Json latencies_json(const Latencies& latencies) {
  Json json = {{"requests", latencies.requests()}};
  for (const auto& [name, share] : {std::pair("p50", 0.5), {"p90", 0.9}, {"p99", 0.99}, {"max", 1}})
    json[name] = latencies.requests() > 0 ? Json(latencies.percentile_seconds(share)) : Json();
  return json;
}

Json storage_json(const StorageStats& storage) {
  return {{"direct_input_bytes", storage.direct_input_bytes},
          {"direct_spill_bytes", storage.direct_spill_bytes},
          {"direct_output_bytes", storage.direct_output_bytes},
          {"compressed_spill_bytes", storage.compressed_spill_bytes},
          {"spill_codec", storage.spill_codec},
          {"compression_cause", storage.compression_cause},
          {"ring_requests", storage.ring_requests},
          {"ring_submissions", storage.ring_submissions},
          {"registered_requests", storage.registered_requests},
          {"read_latency_seconds", latencies_json(storage.read_latencies)},
          {"write_latency_seconds", latencies_json(storage.write_latencies)}};
}

Json timeline_json(const Timeline& timeline) {
  Json fills = Json::array();
  for (const Timeline::Fill& fill : timeline.fills)
    fills.push_back({fill.seconds, fill.filling, fill.used});
  return {{"threshold", timeline.threshold},
          {"spans", spans_json(timeline.spans)},
          {"blocked", spans_json(timeline.blocked)},
          {"fills", fills}};
}

Json sort_json(Stats stats, double seconds) {
  if (stats.settings.io == IoBackend::uring && !uring_is_available())
    stats.settings.io = IoBackend::sync;
  if (!stats.settings.compress_spills)
    stats.settings.spill_codec =
        stats.storage.spill_codec.empty() ? "none" : stats.storage.spill_codec;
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
    merges.push_back({{"inputs", merge.inputs},
                      {"bytes", merge.bytes},
                      {"threads", merge.threads},
                      {"runs", merge.runs}});
  }
  Json phases = Json::object();
  for (const PhaseStats& phase : stats.phases) {
    Json& sums = phases[phase.name];  // A second sort repeats some.
    for (const auto& [key, more] : {std::pair("seconds", phase.seconds),
                                    {"cpu_seconds", phase.cpu_seconds},
                                    {"chain_seconds", phase.chain_seconds}})
      sums[key] = (sums.contains(key) ? sums[key].get<double>() : 0) + more;
  }
  Json json = {{"seconds", seconds},
               {"cpu_seconds", process_cpu_seconds()},
               {"blocked_seconds", stats.blocked_seconds},
               {"peak_rss_bytes", peak_resident_bytes()},
               {"peak_temp_bytes", stats.peak_temp_bytes},
               {"io", stats.settings.io == IoBackend::uring ? "uring" : "sync"},
               {"emulated_disks", stats.settings.emulated_disks},
               {"storage", storage_json(stats.storage)},
               {"counters", stats.counters},
               {"phases", phases},
               {"spills", spills},
               {"merges", merges},
               {"settings", settings_json(stats.settings)}};
  if (!stats.timeline.spans.empty()) json["timeline"] = timeline_json(stats.timeline);
  for (const StageStats& stage : stats.stages) {
    json["stages"][stage.name] = {{"cpu_seconds", stage.cpu_seconds},
                                  {"wait_seconds", stage.wait_seconds}};
  }
  return json;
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

Json shuffle_json(const mapreduce::ShuffleStats& shuffle) {
  return {{"memory_limit_bytes", shuffle.memory_limit_bytes},
          {"peak_memory_bytes", shuffle.peak_memory_bytes},
          {"kept_memory_bytes", shuffle.kept_memory_bytes},
          {"outputs_to_memory", shuffle.outputs_to_memory},
          {"outputs_to_disk", shuffle.outputs_to_disk},
          {"copiers", shuffle.copiers},
          {"peak_copies", shuffle.peak_copies}};
}

Json shuffle_merge_json(const mapreduce::ShuffleMergeStats& merge) {
  return {{"trigger", merge.trigger},
          {"memory_inputs", merge.memory_inputs},
          {"disk_inputs", merge.disk_inputs},
          {"bytes", merge.bytes}};
}

Json this_machine_json() {
  const Machine machine;
  return {{"cores", machine.cores()},
          {"memory_bytes", machine.total_memory_bytes()},
          {"processor", processor_name()},
          {"kernel", kernel_name()}};
}

std::string printed(const RunSubject& subject, const Json& machine, const Json& rest) {
  Json json = {{"version", kStatsVersion},
               {"command", subject.command},
               {"input_count", subject.input_count},
               {"inputs", Json::array()},
               {"machine", machine}};
  for (const auto& [path, bytes] : subject.inputs)
    json["inputs"].push_back({{"path", path}, {"bytes", bytes ? Json(*bytes) : Json()}});
  json.update(rest);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string stats_json(const RunSubject& subject, const Stats& stats, double seconds) {
  return printed(subject, this_machine_json(), sort_json(stats, seconds));
}

std::string stats_json(const RunSubject& subject, const mapreduce::TaskStats& stats,
                       double seconds) {
  Json json = sort_json(stats.sort, seconds);
  add_counters(json, stats.counters);
  add_parameters(json["settings"], stats.conf);
  json["status"] = stats.status;
  if (stats.shuffle) json["shuffle"] = shuffle_json(*stats.shuffle);
  for (std::size_t i = 0; stats.shuffle && i < stats.shuffle->merges.size(); ++i) {
    json["merges"][i].update(shuffle_merge_json(stats.shuffle->merges[i]));
  }
  return printed(subject, this_machine_json(), json);
}

std::string stats_json(const RunSubject& subject, const mapreduce::JobResult& result,
                       double seconds) {
  constexpr std::array kOutcomes = {"succeeded", "failed", "killed"};
  Json json = sort_json(result.sort, seconds);
  add_counters(json, result.counters);
  add_parameters(json["settings"], result.conf);
  json["cpu_seconds"] =
      json["cpu_seconds"].get<double>() + json["counters"].value("CPU_MILLISECONDS", 0.0) / 1000;
  json["job"] = result.id;
  json["outcome"] = kOutcomes.at(static_cast<std::size_t>(result.outcome));
  json["abandoned_tasks"] = result.abandoned_tasks;
  if (result.slowest_map) {
    Json& map = json["slowest_map"] = sort_json(*result.slowest_map, 0);
    for (const char* const key :
         {"seconds", "emulated_disks", "cpu_seconds", "peak_rss_bytes", "io", "settings"})
      map.erase(key);
  }
  Json& attempts = json["attempts"] = Json::array();
  for (const mapreduce::AttemptReport& attempt : result.attempts) {
    attempts.push_back({{"id", attempt.id},
                        {"node", attempt.node},
                        {"outcome", kOutcomes.at(static_cast<std::size_t>(attempt.outcome))},
                        {"start_seconds", attempt.start_seconds},
                        {"end_seconds", attempt.end_seconds}});
  }
  return printed(subject, this_machine_json(), json);
}

std::string forecast_json(const RunSubject& subject, const tune::Prediction& prediction,
                          const std::vector<std::string>& advice) {
  Stats stats = prediction.forecast.stats;
  stats.storage.spill_codec = prediction.spill_codec;
  double cpu_seconds = 0;
  for (const tune::PhaseTime& phase : prediction.phases) {
    stats.phases.push_back({phase.name, phase.seconds, phase.cpu_seconds, phase.serial_seconds});
    cpu_seconds += phase.cpu_seconds;
  }
  Json json = sort_json(stats, tune::total_seconds(prediction.phases));
  json["cpu_seconds"] = cpu_seconds;
  for (const char* const key : {"blocked_seconds", "peak_rss_bytes"}) json[key] = nullptr;
  for (const tune::PhaseTime& phase : prediction.phases)
    json["phases"][phase.name]["limit"] = tune::name_of(phase.limit);
  if (const auto& shuffle = prediction.forecast.shuffle) {
    json["shuffle"] = shuffle_json(*shuffle);
    for (const mapreduce::ShuffleMergeStats& merge : shuffle->merges)
      json["shuffle"]["merges"].push_back(shuffle_merge_json(merge));
  }
  json["assumptions"] = prediction.assumptions;
  json["advice"] = advice;
  const tune::Resources& resources = prediction.resources;
  return printed(subject,
                 {{"cores", resources.cores},
                  {"memory_bytes", resources.memory_bytes},
                  {"nodes", resources.nodes}},
                 json);
}

}  // namespace spillway::cli
