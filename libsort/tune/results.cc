#include "libsort/tune/results.h"

#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

// A spreadsheet would run text that starts like a formula.
std::string csv_cell(std::string text) {
  const bool is_number =
      text.find_first_not_of("0123456789.", text.starts_with('-') ? 1 : 0) == text.npos;
  if (!is_number && text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == text.npos) return text;
  std::string quoted = "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + "\"";
}

}  // namespace

std::vector<std::vector<std::string>> results_table(const Results& results) {
  const std::vector<const Trial*> ranked = results.ranked();
  std::vector<std::vector<std::string>> rows = {
      {"Settings", "Median", "Spread", "Runs", "Spills", "Merges", "Temporary"}};
  for (const Trial* trial : ranked) {
    const Stats& stats = trial->last.stats;
    rows.push_back({describe(trial->point), format_seconds(trial->median()),
                    trial->seconds.size() > 1 ? percent(trial->spread()) : "",
                    std::to_string(trial->seconds.size()), std::to_string(stats.spills.size()),
                    std::to_string(stats.merges.size()), format_bytes(stats.peak_temp_bytes)});
  }
  for (const Trial& trial : results.trials) {
    if (std::count(ranked.begin(), ranked.end(), &trial) > 0) continue;
    rows.push_back({describe(trial.point),
                    trial.is_measured()
                        ? "not ranked: dropped after " + counted(trial.seconds.size(), "run")
                    : !trial.failure.empty() ? "FAILED: " + trial.failure
                    : !trial.skipped.empty() ? "skipped: " + trial.skipped
                                             : "not reached"});
  }
  return rows;
}

std::vector<std::vector<std::string>> sizing_table(const Results& results) {
  const Trial* const cheapest = cheapest_adequate(results);
  if (cheapest == nullptr) return {};
  std::map<std::uint64_t, std::map<std::uint64_t, const Trial*>> by_memory;
  std::set<std::uint64_t> thread_counts;
  for (const Trial* const trial : results.ranked()) {
    const std::optional<Sizing> sizing = sizing_of(trial->point);
    if (!sizing) continue;
    thread_counts.insert(sizing->threads);
    by_memory[sizing->memory_mib].try_emplace(sizing->threads, trial);
  }
  std::vector<std::vector<std::string>> rows = {{"Memory"}};
  for (const std::uint64_t threads : thread_counts) rows[0].push_back(counted(threads, "thread"));
  for (const auto& [memory, cells] : by_memory) {
    std::vector<std::string>& row = rows.emplace_back(1, format_bytes(memory * kMiB));
    for (const std::uint64_t threads : thread_counts) {
      const Trial* const trial = cells.contains(threads) ? cells.at(threads) : nullptr;
      row.push_back(trial == nullptr
                        ? ""
                        : (trial == cheapest ? "* " : "") + format_seconds(trial->median()));
    }
  }
  return rows;
}

std::string results_csv(const Results& results) {
  std::vector<std::string> names;
  for (const Trial& trial : results.trials) {
    for (const auto& [name, value] : trial.point) {
      if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
    }
  }
  std::string text;
  for (const std::string& name : names) text += csv_cell(name) + ",";
  text +=
      "median_seconds,spread,runs,spills,merges,peak_temp_bytes,peak_rss_bytes,failure,skipped\n";
  for (const Trial& trial : results.trials) {
    std::map<std::string, std::string> values(trial.point.begin(), trial.point.end());
    for (const std::string& name : names) text += csv_cell(values[name]) + ",";
    if (!trial.is_measured()) {
      text += ",,0,,,,," + csv_cell(trial.failure) + "," + csv_cell(trial.skipped) + "\n";
      continue;
    }
    const Stats& stats = trial.last.stats;
    text += fixed(trial.median(), 6) + "," + fixed(trial.spread(), 4) + ",";
    for (const std::uint64_t number :
         {trial.seconds.size(), stats.spills.size(), stats.merges.size(), stats.peak_temp_bytes,
          trial.last.peak_rss_bytes}) {
      text += std::to_string(number) + ",";
    }
    text += ",\n";
  }
  return text;
}

std::string results_xml(const Results& results) {
  const Trial* const choice = judge(results).choice;
  if (choice == nullptr) return "";
  std::map<std::string, std::string> keys(results.given_keys.begin(), results.given_keys.end());
  for (const auto& [key, value] : keys_of(results.kind, choice->point)) {
    keys[std::string(mapreduce::find_parameter(key)->name)] = value;
  }
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("configuration");
  for (const auto& [key, value] : keys) {
    pugi::xml_node property = root.append_child("property");
    property.append_child("name").text() = key.c_str();
    property.append_child("value").text() = value.c_str();
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace spillway::tune
