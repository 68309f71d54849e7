#include <nlohmann/json.hpp>
#include <set>

#include "libsort/base/bytes.h"
#include "libsort/base/quantities.h"
#include "libsort/base/spelling.h"
#include "libsort/base/text.h"
#include "libsort/io/io.h"
#include "libsort/records/text_form.h"
#include "libsort/tune/machine_description.h"
#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

using Document = nlohmann::ordered_json;

constexpr int kMachineFileVersion = 1;
constexpr std::size_t kMostMachineFileBytes = 256 * kKiB;

std::string in_lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), ascii_lower);
  return text;
}

// JSON's library would let the last of two equal keys win in silence.
Document parse_document(std::string_view text) {
  constexpr int kMostDepth = 8;
  std::array<std::set<std::string>, kMostDepth + 2> keys;  // Of the open objects.
  const auto check = [&](int depth, Document::parse_event_t event, Document& parsed) {
    if (depth > kMostDepth) throw UsageError("it is nested too deeply");
    if (event == Document::parse_event_t::object_start) keys.at(depth + 1).clear();
    if (event == Document::parse_event_t::key &&
        !keys.at(depth).insert(in_lower_case(parsed)).second)
      throw UsageError(in_quotes(parsed.get<std::string>()) + " is given twice");
    return true;
  };
  try {
    return Document::parse(text, check, true, true);
  } catch (const Document::exception& error) {
    const std::string_view words = error.what();
    const std::string_view cause = words.substr(words.find("] ") + 2);
    throw UsageError("it is no JSON: " + std::string(cause.substr(0, cause.find("; last read"))));
  }
}

std::string text_of(const std::string& key, const Document& value) {
  if (value.is_string()) return std::string(trim(value.get<std::string>()));
  if (!value.is_number()) throw UsageError(in_quotes(key) + " takes a number or a text");
  const double number = value.get<double>();
  return number == std::floor(number) && std::abs(number) < 1e18 ? fixed(number, 0) : value.dump();
}

// Calls take(key, value) for each member.
template <typename Take>
void for_each_member(const std::string& what, const Document& object,
                     std::initializer_list<std::string_view> keys, Take take) {
  if (!object.is_object()) throw UsageError(what + " must be an object, between { and }");
  for (const auto& [name, value] : object.items()) {
    const std::string key = in_lower_case(name);
    if (std::ranges::count(keys, key) == 0)
      throw UsageError(what + " has no key " + in_quotes(name) + suggest(key, keys));
    take(key, value);
  }
}

unsigned count_of(const std::string& key, const Document& value) {
  const std::uint64_t count = parse_count(key, text_of(key, value));
  if (count == 0 || count > 1'000'000) throw UsageError(key + " must be from 1 to a million");
  return static_cast<unsigned>(count);
}

// The figures of a disk go over its preset, wherever that stands among them.
DescribedDisk parse_disk_object(const Document& json) {
  DescribedDisk disk;
  std::vector<std::pair<std::string, std::string>> figures;
  for_each_member("a disk", json, {"directory", "like", "read", "write", "iops", "latency", "seek"},
                  [&](const std::string& key, const Document& value) {
                    if (key == "directory") {
                      disk.directory = text_of(key, value);
                    } else if (key == "like") {
                      disk.model = DiskModel::parse(text_of(key, value));
                    } else {
                      figures.emplace_back(key, text_of(key, value));
                    }
                  });
  for (const auto& [key, value] : figures) disk.model.set(key, value);
  return disk;
}

DescribedDisk parse_disk(const Document& json) {
  DescribedDisk disk = json.is_string()
                           ? DescribedDisk{.model = DiskModel::parse(json.get<std::string>())}
                           : parse_disk_object(json);
  if (std::isinf(disk.model.read_bytes_per_second) || std::isinf(disk.model.write_bytes_per_second))
    throw UsageError("a disk needs read and write, or a preset");
  return disk;
}

void parse_processor(const Document& json, MachineDescription& machine) {
  ProcessorRates rates;
  for_each_member("the processor", json, {"name", "sort", "copy"},
                  [&](const std::string& key, const Document& value) {
                    if (key == "name") {
                      machine.processor_name = text_of(key, value);
                    } else {
                      (key == "sort" ? rates.sort_bytes_per_second : rates.copy_bytes_per_second) =
                          parse_rate(key, text_of(key, value));
                    }
                  });
  if (rates.sort_bytes_per_second == 0 || rates.copy_bytes_per_second == 0)
    throw UsageError("the processor needs sort and copy; leave it out for one like this machine's");
  machine.rates = rates;
}

void take_member(const std::string& key, const Document& value, MachineDescription& machine) {
  if (key == "version") {
    if (count_of(key, value) != kMachineFileVersion)
      throw UsageError("its version needs a later Spillway");
  } else if (key == "cores") {
    machine.cores = count_of(key, value);
  } else if (key == "nodes") {
    machine.nodes = count_of(key, value);
  } else if (key == "memory") {
    machine.memory_bytes = parse_size(key, text_of(key, value));
    if (machine.memory_bytes < 64 * kMiB)
      throw UsageError("memory is under 64M; add a unit, as in 256G");
  } else if (key == "network") {
    // Unlike disks, networks are usually sold by the bit.
    const std::string rate = text_of(key, value);
    if (rate.find_first_of("bB") == rate.npos)
      throw UsageError("the network may be in bits or bytes; write it as in 10Gbit/s or 1.25GB/s");
    machine.network_bytes_per_second = parse_rate(key, rate);
  } else if (key == "processor") {
    parse_processor(value, machine);
  } else {
    if (!value.is_array() || value.empty())
      throw UsageError("disks must list some, between [ and ]");
    for (const Document& disk : value) machine.disks.push_back(parse_disk(disk));
  }
}

Document disk_document(const DescribedDisk& disk) {
  const DiskModel& model = disk.model;
  Document json = {{"directory", disk.directory},
                   {"read", format_rate(model.read_bytes_per_second)},
                   {"write", format_rate(model.write_bytes_per_second)}};
  if (!std::isinf(model.requests_per_second))
    json["iops"] = std::llround(model.requests_per_second);
  json["latency"] = format_delay(model.latency_seconds);
  json["seek"] = format_delay(model.seek_seconds);
  return json;
}

}  // namespace

MachineDescription read_machine_file(const std::string& path) {
  const std::string text = read_small_file(path, kMostMachineFileBytes);
  refuse_wide_text(text, in_quotes(path), true);
  MachineDescription machine;
  try {
    for_each_member(
        "a machine", parse_document(text),
        {"version", "cores", "memory", "processor", "disks", "nodes", "network"},
        [&](const std::string& key, const Document& value) { take_member(key, value, machine); });
  } catch (const UsageError& error) {
    throw Error(ErrorCode::bad_input,
                "cannot use the machine in " + in_quotes(path) + ": " + error.what());
  }
  return machine;
}

std::string machine_file(const MachineDescription& machine) {
  const ProcessorRates rates = machine.rates.value_or(ProcessorRates());
  Document json = {{"version", kMachineFileVersion},
                   {"cores", machine.cores.value_or(1)},
                   {"memory", std::to_string(machine.memory_bytes.value_or(0) / kMiB) + "M"},
                   {"processor",
                    {{"name", machine.processor_name},
                     {"sort", format_rate(rates.sort_bytes_per_second)},
                     {"copy", format_rate(rates.copy_bytes_per_second)}}},
                   {"disks", Document::array()},
                   {"nodes", machine.nodes},
                   {"network", format_rate(machine.network_bytes_per_second)}};
  for (const DescribedDisk& disk : machine.disks) json["disks"].push_back(disk_document(disk));
  return json.dump(2, ' ', false, Document::error_handler_t::replace) + "\n";
}

}  // namespace spillway::tune
