// HTML and SVG in which text cannot become markup.
#pragma once

#include <string>
#include <vector>

namespace spillway::tune {

class Markup {
 public:
  using Attributes = std::vector<std::pair<std::string_view, std::string>>;

  Markup() = default;
  // Any string is text, and is escaped.
  Markup(const std::string& text);
  Markup(const char* text) : Markup(std::string(text)) {}
  Markup(std::string_view tag, const Attributes& attributes, const Markup& content = {});

  Markup& operator+=(const Markup& more) {
    html_ += more.html_;
    return *this;
  }
  friend Markup operator+(Markup a, const Markup& b) { return a += b; }
  [[nodiscard]] bool empty() const { return html_.empty(); }

  // A whole document that needs nothing else.
  static std::string page(const std::string& title, const Markup& body);

 private:
  std::string html_;
};

// Nothing if `content` is empty.
Markup section(const std::string& title, const std::string& caption, const Markup& content);
// The first row is the head. A row that is short has its last cell spread.
Markup table(const std::vector<std::vector<std::string>>& rows);
// Each entry is a kind, which is a colour, and what it means.
Markup legend(const std::vector<std::pair<std::string, std::string>>& entries);

// A drawing as wide as the page. Across, it is measured in shares of its width, and down in pixels,
// so that its text keeps its size on a phone. Labels may lie to its left and under it.
class Chart {
 public:
  Chart(std::string description, double height)
      : description_(std::move(description)), height_(height) {}

  void box(double left, double right, double top, double bottom, const std::string& kind,
           const std::string& tip, double opacity = 1);
  void dot(double x, double y, const std::string& kind, const std::string& tip);
  void line(double x1, double y1, double x2, double y2, const std::string& kind);
  void area(const std::vector<std::pair<double, double>>& outline, const std::string& kind);
  void label(double x, double y, const std::string& text, const std::string& kind = "middle");
  void label_left(double y, const std::string& text);
  void time_axis(double seconds);

  [[nodiscard]] Markup markup() const;

 private:
  std::string description_;
  double height_;
  Markup content_;
};

// A round step that cuts `most` into two to five parts.
double tick_step(double most);

}  // namespace spillway::tune
