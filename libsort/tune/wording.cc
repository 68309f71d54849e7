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
  if (seconds >= 7200) return fixed(seconds / 3600, 1) + " h";
  if (seconds >= 600) return fixed(seconds / 60, 0) + " min";
  return fixed(seconds, seconds < 10 ? 2 : seconds < 100 ? 1 : 0) + " s";
}

std::string format_rate(double bytes_per_second) {
  return fixed(bytes_per_second / 1e6, bytes_per_second < 1e7 ? 2 : 0) + " MB/s";
}

std::string format_delay(double seconds) {
  return seconds < 1e-3 ? fixed(seconds * 1e6, 0) + " us" : fixed(seconds * 1e3, 1) + " ms";
}

std::string describe(const DiskModel& disk) {
  std::string text;
  const auto add = [&](double value, const std::string& words) {
    if (value > 0 && !std::isinf(value)) text += ", " + words;
  };
  add(disk.read_bytes_per_second, format_rate(disk.read_bytes_per_second) + " read");
  add(disk.write_bytes_per_second, format_rate(disk.write_bytes_per_second) + " write");
  add(disk.requests_per_second, fixed(disk.requests_per_second, 0) + " iops");
  add(disk.latency_seconds, format_delay(disk.latency_seconds) + " latency");
  add(disk.seek_seconds, format_delay(disk.seek_seconds) + " seek");
  return text.empty() ? "no limit" : text.substr(2);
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
