#include "libsort/tune/report/sweep_page.h"

#include <charconv>
#include <cmath>

#include "libsort/tune/experiment.h"
#include "libsort/tune/report/run_page.h"
#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

constexpr const char* kAsGiven = "as given";

std::string value_of(const Trial& trial, const std::string& name) {
  const std::string value = value_in(trial.point, name);
  return value.empty() ? kAsGiven : value;
}

double number_in(const std::string& text) {
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::isnan(number) ? 0 : number;
}

// The settings that were measured at several values.
std::vector<Sweep> axes_of(const Results& results) {
  std::vector<Sweep> axes;
  for (const Trial& trial : results.trials) {
    for (const Choice& choice : trial.is_measured() ? trial.point : Point()) {
      auto axis = std::find_if(axes.begin(), axes.end(),
                               [&](const Sweep& it) { return it.name == choice.first; });
      if (axis == axes.end()) axis = axes.insert(axis, {choice.first});
      if (std::count(axis->values.begin(), axis->values.end(), choice.second) == 0)
        axis->values.push_back(choice.second);
    }
  }
  for (Sweep& axis : axes) {
    if (is_condition(axis.name)) continue;
    // Words count as 0, and so keep their order.
    std::stable_sort(axis.values.begin(), axis.values.end(),
                     [](auto& a, auto& b) { return number_in(a) < number_in(b); });
  }
  const Trial& given = results.trials[0];
  std::erase_if(axes, [&](const Sweep& axis) {
    return axis.values == std::vector{value_of(given, axis.name)};
  });
  return axes;
}

// Null if none with those values was measured.
const Trial* fastest_with(const Results& results, const Point& values) {
  const Trial* fastest = nullptr;
  for (const Trial& trial : results.trials) {
    const auto has = [&](const Choice& choice) {
      return value_of(trial, choice.first) == choice.second;
    };
    if (!trial.is_measured() || !std::all_of(values.begin(), values.end(), has)) continue;
    if (fastest == nullptr || trial.median() < fastest->median()) fastest = &trial;
  }
  return fastest;
}

double place(std::size_t number, std::size_t count, double within = 0.5) {
  return (static_cast<double>(number) + within) / static_cast<double>(count);
}

// Long values are told apart by their ends.
std::string brief(const std::string& value) {
  return value.size() <= 9 ? value : "…" + value.substr(value.size() - 8);
}

Markup time_chart(const Results& results, const Sweep& axis) {
  constexpr double kHeight = 130;
  std::vector<std::pair<std::string, const Trial*>> columns;
  if (results.trials[0].is_measured() && !is_condition(axis.name))
    columns.emplace_back(kAsGiven, &results.trials[0]);
  for (const std::string& value : axis.values)
    columns.emplace_back(value, fastest_with(results, {{axis.name, value}}));
  double most = 1e-6;
  for (const auto& [value, trial] : columns)
    most = std::max(most, *std::max_element(trial->seconds.begin(), trial->seconds.end()));
  const auto y = [&](double seconds) { return kHeight * (1 - seconds / most); };

  Chart chart("Time against " + axis.name, kHeight);
  for (int tick = 0; tick * tick_step(most) <= most; ++tick) {
    const double seconds = tick * tick_step(most);
    chart.line(0, y(seconds), 1, y(seconds), "");
    chart.label_left(y(seconds), tick == 0 ? "0" : format_seconds(seconds));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& [value, trial] = columns[i];
    const double x = place(i, columns.size());
    if (i > 0 && columns[i - 1].first != kAsGiven) {
      chart.line(place(i - 1, columns.size()), y(columns[i - 1].second->median()), x,
                 y(trial->median()), "median");
    }
    for (const double seconds : trial->seconds)
      chart.dot(x, y(seconds), "", format_seconds(seconds));
    chart.dot(x, y(trial->median()), "median",
              describe(trial->point) + ": " + format_seconds(trial->median()));
    if (i % (columns.size() / 8 + 1) == 0) chart.label(x, kHeight + 15, brief(value));
  }
  return Markup("h3", {}, axis.name) + chart.markup();
}

Markup heat_map(const Results& results, const Sweep& across, const Sweep& down,
                const Trial* marked = nullptr) {
  constexpr double kRow = 34;
  const std::size_t columns = across.values.size();
  std::vector<const Trial*> cells;
  double least = 1e300;
  double most = 0;
  for (const std::string& row : down.values) {
    for (const std::string& column : across.values) {
      const Trial* const trial =
          cells.emplace_back(fastest_with(results, {{across.name, column}, {down.name, row}}));
      if (trial == nullptr) continue;
      least = std::min(least, trial->median());
      most = std::max(most, trial->median());
    }
  }
  const double height = kRow * static_cast<double>(down.values.size());
  Chart chart("Time against " + across.name + " and " + down.name, height);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::size_t row = i / columns;
    const std::size_t column = i % columns;
    const double top = kRow * static_cast<double>(row);
    if (column == 0) chart.label_left(top + kRow / 2, brief(down.values[row]));
    if (row == 0) chart.label(place(column, columns), height + 15, brief(across.values[column]));
    if (cells[i] == nullptr) continue;
    // Differences of under a quarter stay pale, since they may be noise.
    const double heat = (cells[i]->median() - least) / std::max(most - least, least / 4);
    const std::string time = format_seconds(cells[i]->median());
    chart.box(place(column, columns, 0), place(column, columns, 1), top, top + kRow, "heat",
              describe(cells[i]->point) + ": " + time, 0.08 + 0.72 * heat);
    const std::string label = (cells[i] == marked ? "★ " : "") + (columns <= 6 ? time : "");
    if (!label.empty()) chart.label(place(column, columns), top + kRow / 2, label, "inside");
  }
  return section(marked ? "Memory against threads" : "Heat map",
                 "Across: " + across.name + ". Down: " + down.name +
                     (down.name == kMemory ? ", in MiB" : "") + ". Stronger is slower." +
                     (marked ? " The star marks the fewest threads, and then the least memory, "
                               "within a tenth of the fastest."
                             : ""),
                 Markup("div", {{"class", "tree"}}, chart.markup()));
}

Markup results_sections(const Results& results) {
  const Verdict verdict = judge(results);
  Markup body = Markup("p", {{"class", "lead"}},
                       (results.was_interrupted ? "Interrupted. " : "") + verdict.text);
  if (verdict.choice != nullptr) {
    body += Markup("p", {}, name_bottleneck(verdict.choice->last));
    std::vector<Sweep> axes = axes_of(results);
    Markup charts;
    for (const Sweep& axis : axes) charts += time_chart(results, axis);
    body += section(
        "Time against each setting",
        "Each value at the best of the other settings. Small dots are runs, large ones medians.",
        charts);
    const auto axis_of = [&](std::string_view name) {
      return std::ranges::find(axes, name, &Sweep::name);
    };
    const Trial* const cheapest = cheapest_adequate(results);
    const bool is_sized =
        cheapest && axis_of(kThreads) != axes.end() && axis_of(kMemory) != axes.end();
    if (is_sized) body += heat_map(results, *axis_of(kThreads), *axis_of(kMemory), cheapest);
    std::erase_if(axes, [](const Sweep& axis) { return axis.values.size() < 2; });
    if (!is_sized && axes.size() >= 2 &&
        fastest_with(results,
                     {{axes[0].name, axes[0].values[0]}, {axes[1].name, axes[1].values[0]}})) {
      body += heat_map(results, axes[0], axes[1]);
    }
  }
  body += section("All points",
                  std::string("With a ") + (results.is_cold ? "cold" : "warm") + " page cache.",
                  table(results_table(results)));
  if (verdict.choice != nullptr) {
    body += Markup("h2", {}, "One run with the settings " + describe(verdict.choice->point)) +
            run_sections(verdict.choice->last);
  }
  return body;
}

}  // namespace

std::string sweep_page(const std::string& subject, const Study& study) {
  Markup body("p", {{"class", "dim"}}, Markup("code", {}, subject));
  const Results all = flatten(study);
  Markup charts;
  for (const Sweep& axis : all.trials.empty() ? std::vector<Sweep>() : axes_of(all)) {
    if (is_condition(axis.name)) charts += time_chart(all, axis);
  }
  body +=
      section("Time against the disk and the size", "Each value at the best of all else.", charts);
  for (const Results& results : study) {
    if (!results.condition.empty()) body += Markup("h1", {}, "With " + describe(results.condition));
    body += results_sections(results);
  }
  return Markup::page("Spillway tune", body);
}

}  // namespace spillway::tune
