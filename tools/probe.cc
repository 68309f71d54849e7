// spillway probe: measures this machine, for `plan`.
#include <unistd.h>

#include "libsort/tune/probe.h"

#include "libsort/base/machine.h"
#include "libsort/base/quantities.h"
#include "libsort/io/temp_directories.h"
#include "libsort/tune/wording.h"
#include "tools/cli/arguments.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/stats/run_files.h"

namespace spillway::cli {
namespace {

constexpr Option kProbeOptions[] = {
    {.name = "save",
     .value = "FILE",
     .help = "Write the figures to FILE as JSON, for `plan --machine`."},
    {.name = "time",
     .value = "SECONDS",
     .help = "Measure each directory for about this long; 4 by default."},
    {.name = "bytes", .value = "SIZE", .help = "The most that its file may take; 512M by default."},
    {.name = "emulate-disk",
     .value = "MODEL",
     .help = "Measure this model of a disk, as `sort` takes it. Give one for each directory."},
};

struct ProbeRequest {
  Settings settings;  // Only its directories and disks.
  tune::ProbeLimits limits;
  std::optional<std::string> save;
};

ProbeRequest parse_probe_request(const Command& command, const Invocation& invocation) {
  ProbeRequest request;
  for (const Argument& argument : parse_arguments(command, invocation)) {
    const std::string& value = *argument.value;
    if (argument.is("save")) {
      request.save = value;
    } else if (argument.is("time")) {
      request.limits.seconds = static_cast<double>(parse_count("--time", value));
      if (request.limits.seconds < 1) throw UsageError("--time must be at least 1");
    } else if (argument.is("bytes")) {
      request.limits.file_bytes = parse_size("--bytes", value);
      if (request.limits.file_bytes < 8 * kMiB) throw UsageError("--bytes must be at least 8M");
    } else if (argument.is("emulate-disk")) {
      DiskModel::parse(request.settings.emulated_disks.emplace_back(value));
    } else {
      if (access(value.c_str(), W_OK) != 0) throw path_failure("cannot write in", value, errno);
      request.settings.temp_directories.push_back(value);
    }
  }
  pair_disks_with_directories(request.settings, default_temp_directory());
  return request;
}

int run_probe(const Command& command, const Invocation& invocation) {
  const ProbeRequest request = parse_probe_request(command, invocation);
  std::optional<StatsFile> file;
  if (request.save)
    file.emplace("--save", *request.save, [](const std::string& /*path*/) { return false; });
  const auto say = [&](std::initializer_list<std::string_view> pieces) {
    if (request.save != "-") print(concat(pieces) + "\n");
  };
  const Machine here;
  const tune::ProcessorRates rates = tune::probe_processor();
  tune::MachineDescription machine{here.cores(), here.total_memory_bytes(), processor_name(),
                                   rates};
  say({tune::counted(here.cores(), "core"), " and ", format_bytes(here.total_memory_bytes()),
       "; one core sorts ", tune::format_rate(rates.sort_bytes_per_second), " and copies ",
       tune::format_rate(rates.copy_bytes_per_second)});

  const Settings& settings = request.settings;
  for (std::size_t i = 0; i < settings.temp_directories.size(); ++i) {
    const std::string directory =
        std::filesystem::absolute(settings.temp_directories[i]).lexically_normal();
    const bool emulates = !settings.emulated_disks.empty();
    const auto twin = std::ranges::find_if(machine.disks, [&](const tune::DescribedDisk& disk) {
      return !emulates && tune::is_same_device(disk.directory, directory);
    });
    if (twin != machine.disks.end()) {
      say({in_quotes(directory), ": on the same device as ", in_quotes(twin->directory)});
      continue;
    }
    const DiskModel disk = tune::probe_disk(
        directory, request.limits,
        emulates ? std::optional(DiskModel::parse(settings.emulated_disks[i])) : std::nullopt);
    machine.disks.push_back({directory, disk});
    say({in_quotes(directory), ": ", tune::describe(disk), emulates ? ", emulated" : ""});
  }
  if (file) file->write(tune::machine_file(machine));
  return kExitSuccess;
}

}  // namespace

Command probe_command() {
  return {
      .name = "probe",
      .summary = "Measure this machine's disks and processor, for plan",
      .operands = "[DIR]...",
      .examples = {{"Measure two disks, and keep the figures",
                    "spillway probe --save machine.json /mnt/a /mnt/b"}},
      .groups = {{"Options", kProbeOptions}},
      .notes =
          "It writes one file without a name in each DIR, or else in the default temporary "
          "directory, and "
          "reads it as a merge would. The network of a job is not measured; edit that in the saved "
          "file.",
      .run = run_probe,
  };
}

}  // namespace spillway::cli
