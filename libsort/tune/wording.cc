#include "libsort/tune/wording.h"

#include <array>
#include <charconv>

namespace spillway::tune {

std::string fixed(double number, int decimals) {
  std::array<char, 400> text;
  return {text.data(),
          std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed, decimals).ptr};
}

std::string format_seconds(double seconds) {
  if (seconds < 1) return fixed(seconds * 1000, seconds > 0 && seconds < 0.01 ? 1 : 0) + " ms";
  return fixed(seconds, seconds < 10 ? 2 : seconds < 100 ? 1 : 0) + " s";
}

std::string percent(double share) { return fixed(share * 100, 0) + "%"; }

std::string counted(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string as_command_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words)
    line.append(line.empty() ? "" : " ").append(shell_word(word));
  return line;
}

}  // namespace spillway::tune
