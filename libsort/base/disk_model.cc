#include "libsort/base/disk_model.h"

#include "libsort/base/quantities.h"
#include "libsort/base/spelling.h"
#include "libsort/base/text.h"

namespace spillway {
namespace {

// A hard disk of 7200 rpm, a cloud's general-purpose volume at its baseline, and two solid-state
// drives as their interfaces limit them: SATA III and PCIe 3.0.
constexpr std::array<std::string_view, 4> kDiskPresets = {"hdd", "cloud", "sata", "nvme"};
constexpr std::array<std::string_view, 4> kPresetModels = {
    "read=180M,write=180M,latency=100us,seek=8ms", "read=125M,write=125M,iops=3000,latency=1ms",
    "read=520M,write=480M,iops=90000,latency=100us",
    "read=3200M,write=2400M,iops=500000,latency=50us"};

DiskModel find_disk_preset(std::string_view name) {
  for (std::size_t i = 0; i < kDiskPresets.size(); ++i) {
    if (equal_ignoring_case(name, kDiskPresets[i])) return DiskModel::parse(kPresetModels[i]);
  }
  throw UsageError("unknown disk " + in_quotes(name) +
                   "; give hdd, cloud, sata or nvme, or figures such as "
                   "read=125M,write=125M,iops=3000,latency=1ms,seek=8ms" +
                   suggest(name, kDiskPresets));
}

}  // namespace

DiskModel DiskModel::parse(std::string_view text) {
  DiskModel model;
  std::vector<std::string_view> keys;
  const std::vector<std::string_view> items = split(text, ',');
  for (const std::string_view& item : items) {
    if (const std::size_t equals = item.find('='); equals != item.npos) {
      const std::string_view key = trim(item.substr(0, equals));
      if (std::ranges::any_of(keys, std::bind_front(equal_ignoring_case, key)))
        throw UsageError("invalid disk " + in_quotes(text) + ": it has " + in_quotes(key) +
                         " twice");
      model.set(keys.emplace_back(key), trim(item.substr(equals + 1)));
    } else if (&item == items.data()) {
      model = find_disk_preset(trim(item));
    } else {
      throw UsageError("invalid disk " + in_quotes(text) + ": expected KEY=VALUE in place of " +
                       in_quotes(item) + ", since a preset can only come first");
    }
  }
  return model;
}

void DiskModel::set(std::string_view key, std::string_view value) {
  constexpr std::array<std::string_view, 5> kKeys = {"read", "write", "iops", "latency", "seek"};
  const auto is = [&](std::string_view name) { return equal_ignoring_case(key, name); };
  if (is("read") || is("write")) {
    (is("read") ? read_bytes_per_second : write_bytes_per_second) = parse_rate(key, value);
  } else if (is("iops")) {
    requests_per_second = static_cast<double>(parse_count(key, value));
    if (requests_per_second == 0) throw UsageError("iops must be at least 1");
  } else if (is("latency") || is("seek")) {
    (is("seek") ? seek_seconds : latency_seconds) = parse_duration(key, value);
  } else {
    throw UsageError("a disk has read, write, iops, latency and seek, but no " + in_quotes(key) +
                     suggest(key, kKeys));
  }
}

void pair_disks_with_directories(Settings& settings, const std::string& default_directory) {
  std::vector<std::string>& directories = settings.temp_directories;
  std::vector<std::string>& disks = settings.emulated_disks;
  if (directories.empty())
    directories.assign(std::max<std::size_t>(disks.size(), 1), default_directory);
  if (disks.size() == 1) disks.assign(directories.size(), std::string(disks[0]));
  if (disks.empty() || disks.size() == directories.size()) return;
  throw UsageError(std::to_string(disks.size()) + " emulated disks do not pair with the " +
                   std::to_string(directories.size()) + " given to " + kDirectoriesSetting +
                   "; give one for each directory, or one that all are like");
}

}  // namespace spillway
