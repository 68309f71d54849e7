#include "tools/cli/text.h"

#include <algorithm>

namespace spillway::cli {
std::string concat(std::initializer_list<std::string_view> pieces) { return join(pieces, ""); }

std::string join(std::span<const std::string_view> pieces, std::string_view separator) {
  std::string joined;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) joined += separator;
    joined += pieces[i];
  }
  return joined;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (end > 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + separator.size(), text.size()));
  }
  return pieces;
}

std::string escape_with(std::string_view escape, std::string_view special, std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (special.find(byte) != std::string_view::npos) escaped += escape;
    escaped += byte;
  }
  return escaped;
}

}  // namespace spillway::cli
