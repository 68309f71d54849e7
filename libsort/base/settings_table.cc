#include "libsort/base/settings_table.h"

#include <array>
#include <charconv>

#include <spillway/codec.h>

#include "libsort/base/bytes.h"
#include "libsort/base/disk_model.h"
#include "libsort/base/errors.h"
#include "libsort/base/quantities.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

template <typename T>
bool parse_number(std::string_view text, T least, T most, T& value) {
  T parsed{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), parsed);
  if (error != std::errc() || end != text.end() || !(parsed >= least && parsed <= most)) {
    return false;
  }
  value = parsed;
  return true;
}

template <typename T>
bool parse_or_auto(std::string_view text, T least, T most, std::optional<T>& value) {
  T parsed{};
  const bool automatic = equal_ignoring_case(text, "auto");
  if (!automatic && !parse_number(text, least, most, parsed)) return false;
  value = automatic ? std::nullopt : std::optional(parsed);
  return true;
}

// A bare number counts `unit`s, as the setting's name says. A size brings its own unit.
bool parse_units(std::string_view text, std::size_t unit, std::size_t least, std::size_t most,
                 std::optional<std::size_t>& bytes) {
  std::optional<std::size_t> units;
  if (parse_or_auto(text, least, most, units)) {
    bytes = units ? std::optional(*units * unit) : std::nullopt;
    return true;
  }
  const std::optional<std::uint64_t> size = size_with_unit(text);
  if (!size || *size < least * unit || *size > most * unit) return false;
  bytes = size;
  return true;
}

bool parse_flag(std::string_view text, bool& value) {
  if (!equal_ignoring_case(text, "true") && !equal_ignoring_case(text, "false")) return false;
  value = equal_ignoring_case(text, "true");
  return true;
}

bool parse_flag_or_auto(std::string_view text, bool& always, bool& when_needed) {
  const bool automatic = equal_ignoring_case(text, "auto");
  if (!parse_flag(automatic ? "false" : text, always)) return false;
  when_needed = automatic || always;
  return true;
}

template <typename T>
std::string print(const std::optional<T>& value) {
  if (!value) return "auto";
  std::array<char, 32> digits;
  return {digits.begin(), std::to_chars(digits.begin(), digits.end(), *value).ptr};
}

std::string print_size(const std::optional<std::size_t>& bytes, std::size_t unit) {
  return print(bytes ? std::optional(round_up(*bytes, unit) / unit) : std::nullopt);
}

std::string print_flag(bool value) { return value ? "true" : "false"; }

std::string print_flag_or_auto(bool always, bool when_needed) {
  return !always && when_needed ? "auto" : print_flag(always);
}

using Text = std::string_view;

constexpr SettingInfo kTable[] = {
    {"mapreduce.task.io.sort.mb", "io.sort.mb", "1 to 16777216, a size such as 1GB, or auto",
     "auto", "Size of the sort buffer in MiB. auto takes what the memory budget leaves.",
     [](Settings& s, Text text) { return parse_units(text, kMiB, 1, 1 << 24, s.buffer_bytes); },
     [](const Settings& s) { return print_size(s.buffer_bytes, kMiB); }},
    {"mapreduce.map.sort.spill.percent", "io.sort.spill.percent", "0.001 to 1, or auto", "auto",
     "How full the buffer is when a background spill starts. auto is 0.80 if io.sort.mb or a "
     "record percent is set or the input is a pipe, 0.50 if a large input and its spills wait for "
     "different disks, else 1.",
     [](Settings& s, Text text) { return parse_or_auto(text, 0.001, 1.0, s.spill_percent); },
     [](const Settings& s) { return print(s.spill_percent); }},
    {"io.sort.record.percent", "mapreduce.map.sort.record.percent", "0.001 to 0.999, or auto",
     "auto",
     "Share of the buffer kept for metadata, 16 bytes a record. With auto, data and metadata "
     "share the space.",
     [](Settings& s, Text text) { return parse_or_auto(text, 0.001, 0.999, s.record_percent); },
     [](const Settings& s) { return print(s.record_percent); }},
    {"mapreduce.task.io.sort.factor", "io.sort.factor", "2 to 1000000, or auto", "auto",
     "Most inputs of one merge. Memory and the open-file limit may lower it.",
     [](Settings& s, Text text) {
       return parse_or_auto<std::size_t>(text, 2, 1'000'000, s.merge_factor);
     },
     [](const Settings& s) { return print(s.merge_factor); }},
    {"mapreduce.map.output.compress", "mapred.compress.map.output", "true, false or auto", "auto",
     "Compress spills. auto does so with LZ4 or zstd once the disk is too slow or too small.",
     [](Settings& s, Text text) {
       return parse_flag_or_auto(text, s.compress_spills, s.may_compress_spills);
     },
     [](const Settings& s) {
       return print_flag_or_auto(s.compress_spills, s.may_compress_spills);
     }},
    {"mapreduce.map.output.compress.codec", "mapred.map.output.compression.codec",
     "a codec's name or Hadoop class", "deflate", "The codec for compressed spills.",
     [](Settings& s, Text text) {
       s.spill_codec = find_codec(text).name;
       return true;
     },
     [](const Settings& s) { return s.spill_codec; }},
    {"spillway.spill.codec.level", "", "a level of that codec, or auto", "auto",
     "Compression level of spills. auto is the codec's fastest.",
     [](Settings& s, Text text) { return parse_or_auto(text, -99, 99, s.spill_codec_level); },
     [](const Settings& s) { return print(s.spill_codec_level); }},
    {"spillway.spill.block.kb", "", "4 to 16384, a size such as 1M, or auto", "auto",
     "Size of a spill's blocks in KiB, rounded up to a multiple of 4.",
     [](Settings& s, Text text) { return parse_units(text, kKiB, 4, 16384, s.spill_block_bytes); },
     [](const Settings& s) { return print_size(s.spill_block_bytes, kKiB); }},
    {"spillway.spill.direct", "", "true, false or auto", "auto",
     "Bypass the page cache for spills, where the file system allows it. auto does so once they "
     "would not fit in free memory. Unless it is false, such an input or output bypasses the cache "
     "too.",
     [](Settings& s, Text text) {
       return parse_flag_or_auto(text, s.direct_spills, s.may_bypass_cache);
     },
     [](const Settings& s) { return print_flag_or_auto(s.direct_spills, s.may_bypass_cache); }},
    {"spillway.io", "", "uring or sync", "uring",
     "The I/O back end. sync is also taken where io_uring is forbidden.",
     [](Settings& s, Text text) {
       if (text != "uring" && text != "sync") return false;
       s.io = text == "uring" ? IoBackend::uring : IoBackend::sync;
       return true;
     },
     [](const Settings& s) { return std::string(s.io == IoBackend::uring ? "uring" : "sync"); }},
    {"spillway.io.depth", "", "1 to 64", "2",
     "The least number of buffers for each stream that is read ahead or written behind. A buffer "
     "of "
     "a direct stream is a thirty-second of the memory budget, up to 4 MiB.",
     [](Settings& s, Text text) { return parse_number(text, 1U, 64U, s.io_depth); },
     [](const Settings& s) { return std::to_string(s.io_depth); }},
    {"spillway.emulate.disk", "", "models of disks between semicolons, or none", "none",
     "Make the temporary files as slow as these disks would. --emulate-disk sets it.",
     [](Settings& s, Text text) {
       std::vector<std::string> disks;
       for (const Text disk : split(text, ';')) {
         if (equal_ignoring_case(text, "none")) break;
         DiskModel::parse(disks.emplace_back(trim(disk)));
       }
       s.emulated_disks = std::move(disks);
       return true;
     },
     [](const Settings& s) {
       std::string text;
       for (const std::string& disk : s.emulated_disks) text += ";" + disk;
       return text.empty() ? "none" : text.substr(1);
     }},
    {"spillway.timeline", "", "true or false", "false",
     "Add to the statistics what each thread does and how full the buffer is. --trace and --report "
     "set it.",
     [](Settings& s, Text text) { return parse_flag(text, s.records_timeline); },
     [](const Settings& s) { return print_flag(s.records_timeline); }},
};

Error bad_value(const SettingInfo& setting, std::string_view name, std::string_view value) {
  return {ErrorCode::invalid_argument, "invalid value " + in_quotes(value) + " for " +
                                           std::string(name) + "; it takes " +
                                           std::string(setting.values)};
}

}  // namespace

std::span<const SettingInfo> settings_table() { return kTable; }

void Settings::set(std::string_view name, std::string_view value) {
  name = trim(name);
  std::string known;
  for (const SettingInfo& setting : kTable) {
    if (name == setting.name || (!name.empty() && name == setting.alias)) {
      if (!setting.parse(*this, trim(value))) throw bad_value(setting, name, value);
      return;
    }
    known += known.empty() ? "" : ", ";
    known += setting.alias.starts_with("io.") ? setting.alias : setting.name;
  }
  throw Error(ErrorCode::invalid_argument,
              "unknown setting " + in_quotes(name) + "; the settings are " + known);
}

void validate(const Settings& settings) {
  Settings scratch;
  for (const SettingInfo& setting : kTable) {
    const std::string value = setting.print(settings);
    if (!setting.parse(scratch, value)) throw bad_value(setting, setting.name, value);
  }
  if (settings.threads == 0U) {
    throw Error(ErrorCode::invalid_argument, "a sort needs at least one thread");
  }
}

}  // namespace spillway
