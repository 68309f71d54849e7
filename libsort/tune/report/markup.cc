#include "libsort/tune/report/markup.h"

#include <cmath>

#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

constexpr const char* kStyle = R"css(
:root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --dim: #59636e; --rule: #d8dee4;
  --blue: #3b82c4; --orange: #e08a1e; --green: #3a9a6a; --purple: #8a63c9; --red: #d1453b; --grey: #a9b2bc }
@media (prefers-color-scheme: dark) { :root { --page: #14171c; --ink: #e4e8ed; --dim: #9aa5b1; --rule: #343b45;
  --blue: #4a90d0; --orange: #c98224; --green: #3f9f70; --purple: #9674d1; --red: #e2635a; --grey: #5b6571 } }
body { background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif;
  max-width: 900px; margin: 0 auto; padding: 8px 16px 32px; overflow-wrap: anywhere }
h1 { font-size: 22px; margin-bottom: 4px } h2 { font-size: 17px; margin: 28px 0 0 }
h3 { font-size: 14px; margin: 16px 0 0 } p { margin: 4px 0 10px }
.dim { color: var(--dim) } .lead { border-left: 4px solid var(--blue); padding: 4px 12px; font-size: 16px }
.scroll { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 3px 10px; border-bottom: 1px solid var(--rule); text-align: right; white-space: nowrap }
th:first-child, td:first-child, td[colspan] { text-align: left; white-space: normal }
td:first-child { overflow-wrap: break-word }
th:first-child, td:first-child { padding-left: 0 }
.chart { padding: 10px 12px 26px 68px } svg { display: block; overflow: visible }
text { fill: var(--dim); font-size: 12px; dominant-baseline: middle }
text.middle, text.inside { text-anchor: middle } text.end { text-anchor: end } text.inside { fill: var(--ink); pointer-events: none }
rect, circle, polygon { fill: var(--c, var(--grey)) } line { stroke: var(--c, var(--rule)) }
.key { display: inline-block; margin-right: 14px; font-size: 13px }
.key::before { content: ""; display: inline-block; width: 10px; height: 10px; margin-right: 5px; background: var(--c, var(--grey)) }
.collect, .map, .shuffle, .filling, .median { --c: var(--blue) } .spill, .reduce, .heat { --c: var(--orange) }
.merge, .sort, .plan { --c: var(--purple) } .output, .tasks { --c: var(--green) } .blocked, .failed { --c: var(--red) }
.threshold { --c: var(--ink); stroke-dasharray: 5 4 } line.median { stroke-width: 2 } .tree rect { stroke: var(--page) }
)css";

std::string across(double share) { return fixed(share * 100, 3) + "%"; }
std::string down(double pixels) { return fixed(pixels, 1); }

}  // namespace

Markup::Markup(const std::string& text) {
  for (const char byte : text) {
    const bool is_special = std::string_view("&<>\"'").find(byte) != std::string_view::npos;
    html_ += is_special ? "&#" + std::to_string(int{byte}) + ";" : std::string(1, byte);
  }
}

Markup::Markup(std::string_view tag, const Attributes& attributes, const Markup& content) {
  html_.append("<").append(tag);
  for (const auto& [name, value] : attributes) {
    html_.append(" ").append(name).append("=\"").append(Markup(value).html_).append("\"");
  }
  html_.append(">").append(content.html_).append("</").append(tag).append(">");
}

std::string Markup::page(const std::string& title, const Markup& body) {
  return "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
         "'unsafe-inline'\">\n" +
         Markup("title", {}, title).html_ + "<style>" + kStyle + "</style></head>\n" +
         Markup("body", {}, Markup("h1", {}, title) + body).html_ + "</html>\n";
}

Markup section(const std::string& title, const std::string& caption, const Markup& content) {
  if (content.empty()) return {};
  return {
      "section", {}, Markup("h2", {}, title) + Markup("p", {{"class", "dim"}}, caption) + content};
}

Markup table(const std::vector<std::vector<std::string>>& rows) {
  Markup body;
  for (const std::vector<std::string>& row : rows) {
    Markup cells;
    for (const std::string& cell : row) {
      Markup::Attributes spread;
      if (&cell == &row.back() && row.size() < rows[0].size()) {
        spread = {{"colspan", std::to_string(rows[0].size() - row.size() + 1)}};
      }
      cells += Markup(&row == rows.data() ? "th" : "td", spread, cell);
    }
    body += Markup("tr", {}, cells);
  }
  return {"div", {{"class", "scroll"}}, Markup("table", {}, body)};
}

Markup legend(const std::vector<std::pair<std::string, std::string>>& entries) {
  Markup keys;
  for (const auto& [kind, meaning] : entries)
    keys += Markup("span", {{"class", "key " + kind}}, meaning);
  return {"div", {}, keys};
}

void Chart::box(double left, double right, double top, double bottom, const std::string& kind,
                const std::string& tip, double opacity) {
  Markup::Attributes attributes = {{"class", kind},
                                   {"x", across(left)},
                                   {"width", across(std::max(right - left, 0.0))},
                                   {"y", down(top)},
                                   {"height", down(bottom - top)}};
  if (opacity < 1) attributes.emplace_back("fill-opacity", fixed(opacity, 2));
  content_ += Markup("rect", attributes, Markup("title", {}, tip));
}

void Chart::dot(double x, double y, const std::string& kind, const std::string& tip) {
  content_ += Markup(
      "circle",
      {{"class", kind}, {"cx", across(x)}, {"cy", down(y)}, {"r", kind.empty() ? "2.5" : "4.5"}},
      Markup("title", {}, tip));
}

void Chart::line(double x1, double y1, double x2, double y2, const std::string& kind) {
  content_ += Markup("line", {{"class", kind},
                              {"x1", across(x1)},
                              {"y1", down(y1)},
                              {"x2", across(x2)},
                              {"y2", down(y2)}});
}

// A polygon takes no percentages, so it lies in a drawing of its own that is stretched.
void Chart::area(const std::vector<std::pair<double, double>>& outline, const std::string& kind) {
  std::string points;
  for (const auto& [x, y] : outline) points += fixed(x * 1000, 1) + "," + down(y) + " ";
  content_ +=
      Markup("svg", {{"viewBox", "0 0 1000 " + down(height_)}, {"preserveAspectRatio", "none"}},
             Markup("polygon", {{"class", kind}, {"points", points}}));
}

void Chart::label(double x, double y, const std::string& text, const std::string& kind) {
  content_ += Markup("text", {{"class", kind}, {"x", across(x)}, {"y", down(y)}}, text);
}

void Chart::label_left(double y, const std::string& text) {
  content_ += Markup("text", {{"class", "end"}, {"x", "-6"}, {"y", down(y)}}, text);
}

void Chart::time_axis(double seconds) {
  const double step = tick_step(seconds);
  for (int tick = 0; tick * step <= seconds * 0.98; ++tick) {
    const double x = tick * step / seconds;
    line(x, height_, x, height_ + 5, "");
    label(x, height_ + 15, tick == 0 ? "0" : format_seconds(tick * step));
  }
}

Markup Chart::markup() const {
  return {"div",
          {{"class", "chart"}},
          Markup("svg",
                 {{"width", "100%"},
                  {"height", down(height_)},
                  {"role", "img"},
                  {"aria-label", description_}},
                 content_)};
}

double tick_step(double most) {
  const double power = std::pow(10, std::floor(std::log10(std::max(most, 1e-6) / 5)));
  for (const double factor : {1, 2, 5}) {
    if (most <= 5 * factor * power) return factor * power;
  }
  return 10 * power;
}

}  // namespace spillway::tune
