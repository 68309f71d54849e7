// The JSON is edited as text. A program that only sorts has no JSON library, and Python writes
// numbers such as NaN, which those libraries refuse.

#include "libsort/formats/arrow/pandas_index.h"

#include <algorithm>
#include <charconv>
#include <vector>

namespace spillway::columnar {
namespace {

// The elements of an array, or the names and values of an object in turn.
std::vector<std::string_view> json_items(std::string_view json) {
  std::vector<std::string_view> items;
  int depth = 0;
  bool is_in_string = false;
  for (std::size_t begin = 0, at = 0; at < json.size(); ++at) {
    const char byte = json[at];
    if (is_in_string || byte == '"') {
      if (byte == '"') is_in_string = !is_in_string;
      if (byte == '\\') ++at;
      continue;
    }
    if (depth == 1 && (byte == ',' || byte == ':' || byte == ']' || byte == '}')) {
      const std::size_t first = json.find_first_not_of(" \t\r\n", begin);
      const std::size_t last = json.find_last_not_of(" \t\r\n", at - 1);
      if (first < at) items.push_back(json.substr(first, last + 1 - first));
      begin = at + 1;
    }
    if ((byte == '[' || byte == '{') && ++depth == 1) begin = at + 1;
    if (byte == ']' || byte == '}') --depth;
  }
  return items;
}

// Empty if the object has none of that name.
std::string_view json_member(std::string_view object, const std::string& name) {
  const std::vector<std::string_view> items = json_items(object);
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    if (items[i] == '"' + name + '"') return items[i + 1];
  }
  return {};
}

}  // namespace

std::optional<RangeIndex> RangeIndex::find(std::string_view json) {
  const std::vector<std::string_view> levels = json_items(json_member(json, "index_columns"));
  if (levels.size() != 1 || json_member(levels[0], "kind") != R"("range")" ||
      !json_member(json, "columns").starts_with('['))
    return std::nullopt;
  const auto read = [&](const std::string& name, std::int64_t& number) {
    const std::string_view text = json_member(levels[0], name);
    return std::from_chars(text.begin(), text.end(), number).ec == std::errc();
  };
  RangeIndex index;
  index.before_.assign(json.begin(), levels[0].begin());
  index.after_.assign(levels[0].end(), json.end());
  index.name_ = json_member(levels[0], "name");
  if (index.name_.empty() || !read("start", index.start_) || !read("stop", index.stop_) ||
      !read("step", index.step_) || index.step_ == 0)
    return std::nullopt;
  return index;
}

bool RangeIndex::fits(std::int64_t rows) const {
  const __int128_t span = __int128_t{stop_} - start_ + step_ - (step_ > 0 ? 1 : -1);
  return std::max<__int128_t>(span / step_, 0) == rows;
}

std::int64_t RangeIndex::label(std::int64_t row) const {
  return static_cast<std::int64_t>(__int128_t{step_} * row + start_);
}

std::string RangeIndex::column_name(std::span<const std::string> taken) const {
  const bool is_plain = name_.starts_with('"') && name_.find('\\') == std::string::npos;
  std::string column = is_plain ? name_.substr(1, name_.size() - 2) : "";
  for (int level = 0; column.empty() || std::ranges::find(taken, column) != taken.end(); ++level)
    column = "__index_level_" + std::to_string(level) + "__";
  return column;
}

std::string RangeIndex::json_with_column(const std::string& column) const {
  std::string json = before_ + '"' + column + '"' + after_;
  const std::string_view columns = json_member(json, "columns");
  return json.insert(columns.data() + columns.size() - 1 - json.data(),
                     (json_items(columns).empty() ? R"({"name": )" : R"(, {"name": )") + name_ +
                         R"(, "field_name": ")" + column +
                         R"(", "pandas_type": "int64", "numpy_type": "int64", "metadata": null})");
}

}  // namespace spillway::columnar
