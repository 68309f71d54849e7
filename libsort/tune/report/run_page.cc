#include "libsort/tune/report/run_page.h"

#include <algorithm>
#include <set>
#include <utility>

#include "libsort/base/settings_table.h"
#include "libsort/tune/report/trace.h"
#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

double end_of(const std::vector<Track>& tracks) {
  double seconds = 1e-6;
  for (const Track& track : tracks) {
    for (const Bar& bar : track.bars) seconds = std::max(seconds, bar.end_seconds);
  }
  return seconds;
}

Markup fill_chart(const Stats& stats) {
  constexpr double kHeight = 140;
  const Timeline& timeline = stats.timeline;
  if (timeline.fills.empty()) return {};
  const double seconds = end_of(tracks_of(stats));
  Chart chart("How full the buffer is over time", kHeight);
  for (const double share : {0.0, 0.5, 1.0}) {
    chart.line(0, kHeight * (1 - share), 1, kHeight * (1 - share), "");
    chart.label_left(kHeight * (1 - share), percent(share));
  }
  for (const auto& [kind, field] :
       {std::pair("spill", &Timeline::Fill::used), {"filling", &Timeline::Fill::filling}}) {
    std::vector<std::pair<double, double>> outline = {{0, kHeight}};
    for (const Timeline::Fill& fill : timeline.fills) {
      outline.emplace_back(fill.seconds / seconds, outline.back().second);
      outline.emplace_back(fill.seconds / seconds, kHeight * (1 - std::min(fill.*field, 1.0)));
    }
    outline.insert(outline.end(), {{1, outline.back().second}, {1, kHeight}});
    chart.area(outline, kind);
  }
  for (const Timeline::Span& span : timeline.blocked) {
    chart.box(span.start_seconds / seconds, span.end_seconds / seconds, -9, -2, "blocked",
              "blocked for " + format_seconds(span.end_seconds - span.start_seconds));
  }
  chart.line(0, kHeight * (1 - timeline.threshold), 1, kHeight * (1 - timeline.threshold),
             "threshold");
  chart.time_axis(seconds);
  return chart.markup() + legend({{"filling", "filling"},
                                  {"spill", "being spilled"},
                                  {"blocked", "blocked, " + format_seconds(stats.blocked_seconds)},
                                  {"threshold", "threshold, " + percent(timeline.threshold)}});
}

Markup timeline_chart(const std::vector<Track>& tracks) {
  const double row = std::clamp(600 / static_cast<double>(tracks.size()), 2.0, 22.0);
  const double seconds = end_of(tracks);
  Chart chart("What each thread or task does over time", row * static_cast<double>(tracks.size()));
  std::set<std::string> kinds;
  double top = 0;
  double labelled = -100;
  for (const Track& track : tracks) {
    if (top - labelled >= 13) chart.label_left((labelled = top) + row * 0.4, track.name);
    for (const Bar& bar : track.bars) {
      // A hair's breadth parts one bar from the next.
      const double gap = std::min(0.001, (bar.end_seconds - bar.start_seconds) / seconds / 4);
      chart.box(bar.start_seconds / seconds, bar.end_seconds / seconds - gap, top, top + row * 0.8,
                bar.kind, bar.label + ", " + format_seconds(bar.end_seconds - bar.start_seconds));
      kinds.insert(bar.kind);
    }
    top += row;
  }
  chart.time_axis(seconds);
  std::vector<std::pair<std::string, std::string>> entries;
  entries.reserve(kinds.size());
  for (const std::string& kind : kinds) entries.emplace_back(kind, kind);
  return chart.markup() + legend(entries);
}

// Each merge lies over its inputs, and is as wide as the number of runs that went into it.
class MergeTree {
 public:
  explicit MergeTree(const Stats& stats) : stats_(stats) {
    for (const MergeStats& merge : stats.merges) leaves_ += merge.runs.size();
    leaves_ -= stats.merges.size() - 1;
    nodes_.assign(leaves_, {1, 0});
    for (const MergeStats& merge : stats.merges) {
      Node node{merge.inputs - merge.runs.size(), 0};
      for (const std::size_t run : merge.runs) {
        node = {node.width + nodes_.at(run).width, std::max(node.level, nodes_[run].level + 1)};
      }
      nodes_.push_back(node);
    }
  }

  Markup draw() {
    const std::size_t levels = nodes_.back().level + 1;
    Chart chart("The merge tree", kRow * static_cast<double>(levels));
    for (std::size_t level = 0; level < levels; ++level) {
      chart.label_left(top(level) + kRow / 2, level == 0 ? "runs"
                                              : level + 1 == levels
                                                  ? "output"
                                                  : "pass " + std::to_string(level));
    }
    draw(chart, nodes_.size() - 1, 0);
    return Markup("div", {{"class", "tree"}}, chart.markup());
  }

 private:
  static constexpr double kRow = 28;
  static constexpr std::size_t kMostLeavesDrawn = 150;

  struct Node {
    std::size_t width = 0;
    std::size_t level = 0;
  };

  [[nodiscard]] double top(std::size_t level) const {
    return kRow * static_cast<double>(nodes_.back().level - level);
  }
  [[nodiscard]] double x(std::size_t place) const {
    return static_cast<double>(place) / static_cast<double>(nodes_.back().width);
  }

  void draw(Chart& chart, std::size_t number, std::size_t left) const {
    const Node& node = nodes_[number];
    const MergeStats& merge = stats_.merges[number - leaves_];
    const std::string text = counted(merge.inputs, "input") + ", " + format_bytes(merge.bytes);
    const double y = top(node.level);
    chart.box(x(left), x(left + node.width), y, y + kRow,
              number + 1 == nodes_.size() ? "output" : "merge", text, 0.6);
    if (x(node.width) > 0.45)
      chart.label((x(left) + x(left + node.width)) / 2, y + kRow / 2, text, "inside");
    const auto leaf = [&](std::size_t width, const char* kind, const std::string& tip) {
      chart.box(x(left), x(left + width), top(0), top(0) + kRow, kind, tip);
      left += width;
    };
    std::size_t undrawn = 0;
    for (const std::size_t run : merge.runs) {
      if (run >= leaves_) {
        draw(chart, run, std::exchange(left, left + nodes_[run].width));
      } else if (leaves_ > kMostLeavesDrawn || run >= stats_.spills.size()) {
        ++undrawn;
      } else {
        leaf(1, "spill",
             "spill " + std::to_string(run + 1) + ", " + format_bytes(stats_.spills[run].bytes));
      }
    }
    if (undrawn > 0) leaf(undrawn, "spill", counted(undrawn, "run"));
    if (merge.inputs > merge.runs.size())
      leaf(merge.inputs - merge.runs.size(), "filling", "still in the buffer");
  }

  const Stats& stats_;
  std::size_t leaves_ = 0;
  std::vector<Node> nodes_;
};

Markup merge_section(const std::string& title, const Stats& stats) {
  if (stats.merges.empty())
    return section(title, "",
                   Markup("p", {}, "Nothing was spilled, so nothing was merged from disk."));
  if (stats.merges.back().runs.empty()) return {};  // A reduce numbers no runs.
  return section(title,
                 counted(stats.spills.size(), "spill") + " and " +
                     counted(stats.merges.size(), "merge") + ". Each merge lies over its inputs.",
                 MergeTree(stats).draw());
}

Markup figures(const RunRecord& record) {
  const Stats& stats = record.stats;
  const auto counter = [&](const char* name) {
    return stats.counters.contains(name) ? stats.counters.at(name) : 0;
  };
  return table({{"Time", "Input", "Records", "Spills", "Temporary"},
                {format_seconds(record.seconds), format_bytes(counter("BYTES_READ")),
                 std::to_string(counter("MAP_INPUT_RECORDS")), std::to_string(stats.spills.size()),
                 format_bytes(stats.peak_temp_bytes)}});
}

Markup phase_list(const Stats& stats) {
  std::vector<std::vector<std::string>> rows = {{"Phase", "Time", "Work", "Longest chain"}};
  for (const PhaseStats& phase : stats.phases) {
    rows.push_back({phase.name, format_seconds(phase.seconds), format_seconds(phase.cpu_seconds),
                    format_seconds(phase.chain_seconds)});
  }
  return table(rows);
}

Markup stage_list(const Stats& stats) {
  std::vector<std::vector<std::string>> rows = {{"Stage", "Work", "Waiting"}};
  for (const StageStats& stage : stats.stages) {
    rows.push_back(
        {stage.name, format_seconds(stage.cpu_seconds), format_seconds(stage.wait_seconds)});
  }
  return table(rows);
}

Markup settings_list(const RunRecord& record) {
  std::vector<std::vector<std::string>> rows = {{"Setting", "Value"},
                                                {"threads", std::to_string(record.threads)}};
  if (const std::uint64_t bytes = std::stoull(record.settings.at("memory_bytes")))
    rows.push_back({"memory", format_bytes(bytes)});
  for (const SettingInfo& setting : settings_table()) {
    const std::string name(setting.alias.starts_with("io.") ? setting.alias : setting.name);
    if (name != "spillway.timeline" && record.settings.contains(name))
      rows.push_back({name, record.settings.at(name)});
    if (name == "spillway.spill.direct" && rows.back().back() == "auto")
      rows.back().back() +=
          record.direct_spill_bytes > 0 ? ", which chose true" : ", which chose false";
  }
  return table(rows);
}

Markup latency_list(const RunRecord& record) {
  std::vector<std::vector<std::string>> rows = {{"Requests", "Median", "99th percentile"}};
  for (const bool writes : {false, true}) {
    if (const auto& seconds = record.latencies.at(writes ? 1 : 0))
      rows.push_back({writes ? "writes" : "reads", format_delay(seconds->at(0)),
                      format_delay(seconds->at(1))});
  }
  return rows.size() > 1 ? table(rows) : Markup();
}

}  // namespace

Markup run_sections(const RunRecord& record) {
  const Stats& sort = record.slowest_map ? *record.slowest_map : record.stats;
  const std::string whose = record.slowest_map ? " of the slowest map" : "";
  const bool is_job = !record.attempts.empty();
  Markup tasks = section("Tasks", "Each bar is one attempt.",
                         is_job ? timeline_chart(tracks_of(record)) : Markup());
  if (is_job && !record.slowest_map) return tasks;
  return tasks +
         section("Buffer" + whose,
                 "A spill starts at the threshold. Collection is blocked only while the buffer is "
                 "full.",
                 fill_chart(sort)) +
         section("Threads" + whose, "Blank stretches are idle.", timeline_chart(tracks_of(sort))) +
         section("Phases" + whose,
                 "Work is processor time on all threads. A core for each thread could not make a "
                 "phase shorter than its longest chain of dependent work.",
                 phase_list(sort)) +
         section("Stages" + whose,
                 "Both columns add up all threads. Waiting is for a device or another process.",
                 stage_list(sort)) +
         merge_section("Merges" + whose, sort) +
         section("Temporary files", "From a request's submission until its end was seen.",
                 latency_list(record)) +
         section("Settings", "As they took effect, on " + record.machine + ".",
                 settings_list(record));
}

std::string run_page(const std::string& title, const std::string& subject,
                     const RunRecord& record) {
  return Markup::page(title, Markup("p", {{"class", "dim"}}, Markup("code", {}, subject)) +
                                 Markup("p", {{"class", "lead"}}, name_bottleneck(record)) +
                                 figures(record) + run_sections(record));
}

}  // namespace spillway::tune
