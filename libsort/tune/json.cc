// The JSON that reports read and write.

#include <nlohmann/json.hpp>

#include "libsort/base/settings_table.h"
#include "libsort/tune/report/trace.h"
#include "libsort/tune/results.h"
#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

using Json = nlohmann::ordered_json;

std::string printed(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::vector<Timeline::Span> parse_spans(const Json& spans) {
  std::vector<Timeline::Span> parsed;
  for (const Json& span : spans) parsed.push_back({span.at(0), span.at(1), span.at(2), span.at(3)});
  return parsed;
}

Stats parse_stats(const Json& json) {
  Stats stats;
  stats.blocked_seconds = json.at("blocked_seconds");
  stats.peak_temp_bytes = json.at("peak_temp_bytes");
  for (const auto& [name, value] : json.at("counters").items()) stats.counters[name] = value;
  for (const auto& [name, phase] : json.at("phases").items()) {
    stats.phases.push_back(
        {name, phase.at("seconds"), phase.at("cpu_seconds"), phase.at("chain_seconds")});
  }
  for (const Json& spill : json.at("spills")) {
    const auto trigger = std::find(kTriggerNames.begin(), kTriggerNames.end(),
                                   spill.at("trigger").get<std::string>());
    stats.spills.push_back({spill.at("records"), spill.at("bytes"), spill.at("stored_bytes"),
                            static_cast<SpillTrigger>(trigger - kTriggerNames.begin()),
                            spill.at("seconds")});
  }
  for (const Json& merge : json.at("merges")) {
    stats.merges.push_back(
        {merge.at("inputs"), merge.at("bytes"), merge.at("threads"), merge.at("runs")});
  }
  const Json stages = json.value("stages", Json::object());
  for (const auto& [name, stage] : stages.items()) {
    stats.stages.push_back({name, stage.at("cpu_seconds"), stage.at("wait_seconds")});
  }
  if (!json.contains("timeline")) return stats;
  const Json& timeline = json.at("timeline");
  stats.timeline = {parse_spans(timeline.at("spans")),
                    parse_spans(timeline.at("blocked")),
                    {},
                    timeline.at("threshold")};
  for (const Json& fill : timeline.at("fills"))
    stats.timeline.fills.push_back({fill.at(0), fill.at(1), fill.at(2)});
  return stats;
}

Json point_json(const Point& point) {
  Json json = Json::object();
  for (const auto& [name, value] : point) json[name] = value;
  return json;
}

}  // namespace

RunRecord parse_run(const std::string& text) {
  const Json json = Json::parse(text);
  RunRecord record{json.at("seconds"),
                   json.at("cpu_seconds"),
                   json.at("peak_rss_bytes"),
                   json.at("settings").at("threads"),
                   {},
                   parse_stats(json)};
  for (const auto& [name, value] : json.at("settings").items()) {
    if (!value.is_null())
      record.settings[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  const Json& machine = json.at("machine");
  record.machine = counted(machine.at("cores"), "core") + " and " +
                   format_bytes(machine.at("memory_bytes")) + ", " +
                   machine.at("kernel").get<std::string>();
  record.emulated_disks = json.at("emulated_disks");
  const Json& storage = json.at("storage");
  record.direct_spill_bytes = storage.at("direct_spill_bytes");
  for (const bool writes : {false, true}) {
    const Json& latency = storage.at(writes ? "write_latency_seconds" : "read_latency_seconds");
    if (latency.at("requests") > 0)
      record.latencies.at(writes ? 1 : 0) = {latency.at("p50"), latency.at("p99")};
  }
  for (const Json& attempt : json.value("attempts", Json::array())) {
    record.attempts.push_back({attempt.at("id"), attempt.at("outcome"), attempt.at("node"),
                               attempt.at("start_seconds"), attempt.at("end_seconds")});
  }
  if (json.contains("slowest_map")) record.slowest_map = parse_stats(json.at("slowest_map"));
  return record;
}

// The Trace Event Format: X is a span, C a counter and M a name. Times are in microseconds.
std::string trace_json(const RunRecord& record) {
  Json events = Json::array();
  int thread = 0;
  for (const Track& track : tracks_of(record)) {
    events.push_back({{"ph", "M"},
                      {"name", "thread_name"},
                      {"pid", 1},
                      {"tid", ++thread},
                      {"args", {{"name", track.name}}}});
    for (const Bar& bar : track.bars) {
      // Whole numbers, so that rounding cannot make neighbours overlap.
      const std::int64_t start = std::llround(bar.start_seconds * 1e6);
      events.push_back({{"ph", "X"},
                        {"name", bar.label},
                        {"cat", bar.kind},
                        {"pid", 1},
                        {"tid", thread},
                        {"ts", start},
                        {"dur", std::llround(bar.end_seconds * 1e6) - start}});
    }
  }
  for (const Timeline::Fill& fill : record.stats.timeline.fills) {
    events.push_back(
        {{"ph", "C"},
         {"name", "buffer"},
         {"pid", 1},
         {"ts", std::llround(fill.seconds * 1e6)},
         {"args", {{"filling", fill.filling}, {"spilling", fill.used - fill.filling}}}});
  }
  return printed({{"displayTimeUnit", "ms"}, {"traceEvents", events}}, -1);
}

std::string results_json(const Study& study) {
  const Results results = flatten(study);
  Json points = Json::array();
  for (const Trial& trial : results.trials) {
    Json point = {{"settings", point_json(trial.point)}, {"seconds", trial.seconds}};
    if (trial.is_measured()) {
      const Stats& stats = trial.last.stats;
      point.update({{"median_seconds", trial.median()},
                    {"spread", trial.spread()},
                    {"spills", stats.spills.size()},
                    {"merges", stats.merges.size()},
                    {"peak_temp_bytes", stats.peak_temp_bytes},
                    {"peak_rss_bytes", trial.last.peak_rss_bytes},
                    {"emulated_disks", trial.last.emulated_disks}});
    }
    if (!trial.failure.empty()) point["failure"] = trial.failure;
    if (!trial.skipped.empty()) point["skipped"] = trial.skipped;
    points.push_back(point);
  }
  Json json = {{"version", 1},
               {"command", command_name(results.kind)},
               {"inputs", results.inputs},
               {"cache", results.is_cold ? "cold" : "warm"},
               {"interrupted", results.was_interrupted},
               {"points", points}};
  for (const Results& part : study) {
    const Verdict verdict = judge(part);
    const Trial* const cheapest = cheapest_adequate(part);
    const Json outcome = {
        {"winner", verdict.is_alone ? point_json(verdict.choice->point) : Json()},
        {"recommended", verdict.choice ? point_json(verdict.choice->point) : Json()},
        {"cheapest_adequate", cheapest ? point_json(cheapest->point) : Json()},
        {"verdict", verdict.text}};
    if (study.size() == 1) json.update(outcome);
    if (part.condition.empty()) continue;
    json["conditions"]
        .emplace_back(Json{{"condition", point_json(part.condition)}})
        .update(outcome);
  }
  return printed(json, 2);
}

}  // namespace spillway::tune
