#include "libsort/tune/workload.h"

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/user_code.h"

namespace spillway::tune {
namespace {

constexpr std::string_view kThreadsKey = "spillway.task.threads";
constexpr std::string_view kEmulationKey = "spillway.emulate.disk";
constexpr std::string_view kMapMemoryKey = "mapreduce.map.memory.mb";

bool is_own_name(std::string_view name) {
  return name == kThreads || name == kMemory || name == kCodec || name == kCombiner ||
         is_condition(name);
}

std::uint64_t whole_number(const Choice& choice) {
  std::string_view digits = choice.second;
  const std::optional<std::uint64_t> number = take_count(digits);
  if (number > 0U && number <= UINT32_MAX && digits.empty()) return *number;
  throw Error(ErrorCode::invalid_argument, "invalid value " + in_quotes(choice.second) + " for " +
                                               choice.first + "; it takes a positive whole number");
}

}  // namespace

Workload Workload::at(const Point& point) const {
  Workload changed = *this;
  Settings& settings = changed.sort.settings;
  for (const Choice& choice : point) {
    if (choice.first == kThreads) settings.threads = whole_number(choice);
    if (choice.first != kMemory) continue;
    settings.memory_bytes = whole_number(choice) * kMiB;
    if (settings.memory_bytes < kLeastMemoryBytes) {
      throw Error(ErrorCode::invalid_argument,
                  "a sort or a task needs at least " + in_mebibytes(kLeastMemoryBytes));
    }
  }
  for (const auto& [key, value] : keys_of(kind, point)) {
    if (kind == Kind::sort) {
      settings.set(key, value);
    } else {
      changed.conf.set(key, value, mapreduce::Layer::command_line);
    }
  }
  if (kind != Kind::sort) changed.conf.check();
  return changed;
}

std::vector<Choice> Workload::given_keys() const {
  std::vector<Choice> keys;
  for (const SettingInfo& setting : settings_table()) {
    const std::string value = setting.print(sort.settings);
    // Emulation is no setting to recommend.
    if (value != setting.print({}) && setting.name != kEmulationKey)
      keys.emplace_back(setting.name, value);
  }
  for (const auto& [key, property] : conf.properties()) {
    const bool is_given = property.layer == mapreduce::Layer::file ||
                          property.layer == mapreduce::Layer::command_line;
    if (is_given && property.value && key != kEmulationKey) keys.emplace_back(key, *property.value);
  }
  return keys;
}

std::string_view command_name(Kind kind) {
  return kind == Kind::sort ? "sort" : kind == Kind::map ? "map" : "job";
}

void Workload::use_only(const std::string& path) {
  inputs = sort.inputs = {path};
  conf.set("mapreduce.input.fileinputformat.inputdir", "", mapreduce::Layer::command_line);
  conf.add_input_path(path);
}

std::string_view Workload::command() const {
  return sort.records.result.join ? "join" : command_name(kind);
}

std::string full_name(Kind kind, std::string_view name) {
  if (name == "level") name = "codec.level";
  if (name == "bytes") name = kSize;
  if (name == "emulate-disk" || name == "emulate.disk" || name == kEmulationKey) name = kDisk;
  if (name == "copies") name = "parallelcopies";
  if (name == "threshold") name = "merge.inmem.threshold";
  std::string found(is_own_name(name) ? name : "");
  for (const char* const prefix : {"", "io.sort.", "spillway.", "spillway.io.", "spillway.spill.",
                                   "mapreduce.reduce.", "mapreduce.reduce.shuffle."}) {
    const std::string key = prefix + std::string(name);
    if (found.empty() && mapreduce::find_parameter(key) != nullptr) found = key;
  }
  if (found.empty()) {
    throw Error(ErrorCode::invalid_argument,
                "unknown setting " + in_quotes(name) + mapreduce::suggest_parameter(name));
  }
  const mapreduce::Parameter* const parameter = mapreduce::find_parameter(found);
  const bool is_for_tasks =
      parameter ? parameter->domain.kind != mapreduce::Domain::Kind::engine : found == kCombiner;
  if (kind == Kind::sort && is_for_tasks) {
    throw Error(ErrorCode::invalid_argument,
                in_quotes(name) + " is no setting of a sort; add --as map or --as job");
  }
  return found;
}

std::vector<Choice> keys_of(Kind kind, const Point& point) {
  std::vector<Choice> keys;
  for (const auto& [name, value] : point) {
    if (name == kCodec) {
      const std::vector<std::string_view> parts = split(value, ':');
      keys.emplace_back("mapreduce.map.output.compress", value == "none" ? "false" : "true");
      if (value != "none") keys.emplace_back("mapreduce.map.output.compress.codec", parts[0]);
      keys.emplace_back("spillway.spill.codec.level", parts.size() > 1 ? parts[1] : "auto");
    } else if (name == kCombiner) {
      keys.emplace_back(mapreduce::kCombinerKey, value == "none" ? "" : value);
    } else if (name == kDisk) {
      std::string disks = value;
      std::ranges::replace(disks, '+', ';');
      keys.emplace_back(kEmulationKey, disks);
    } else if (name == kSize) {
      continue;
    } else if (!is_own_name(name)) {
      keys.emplace_back(name, value);
    } else if (kind != Kind::sort) {
      keys.emplace_back(name == kThreads ? kThreadsKey : kMapMemoryKey, value);
      if (name == kMemory && kind == Kind::job)
        keys.emplace_back("mapreduce.reduce.memory.mb", value);
    }
  }
  return keys;
}

std::vector<std::string> options_of(Kind kind, const Point& point) {
  std::vector<std::string> words;
  for (const auto& [name, value] : kind == Kind::sort ? point : Point()) {
    if (name == kThreads) words.insert(words.end(), {"--parallel", value});
    if (name == kMemory) words.insert(words.end(), {"-S", value + "M"});
  }
  for (const auto& [key, value] : keys_of(kind, point)) {
    words.insert(words.end(), {"-D", std::string(key).append("=").append(value)});
  }
  return words;
}

std::string describe(const Point& point) {
  std::string text;
  for (const auto& [name, value] : point) {
    text.append(text.empty() ? "" : " ").append(name).append("=").append(value);
  }
  return text.empty() ? "as given" : text;
}

}  // namespace spillway::tune
