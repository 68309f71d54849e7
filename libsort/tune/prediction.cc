#include "libsort/tune/prediction.h"

#include "libsort/io/temp_directories.h"
#include "libsort/mapreduce/task/task_resources.h"
#include "libsort/tune/parquet_sample.h"
#include "libsort/tune/probe.h"
#include "libsort/tune/wording.h"

namespace spillway::tune {
namespace {

constexpr ProbeLimits kQuickProbe = {.seconds = 0.8, .file_bytes = 128 * kMiB};

Settings settings_of(const Workload& workload) {
  if (workload.kind == Kind::sort) return workload.sort.settings;
  Settings settings = mapreduce::engine_settings(workload.conf);
  settings.memory_bytes = mapreduce::task_memory_bytes(workload.conf, mapreduce::TaskKind::map);
  return settings;
}

// By their names alone, since they may be another machine's.
bool lies_in(const std::string& mount, const std::string& directory) {
  const auto normal = [](const std::string& path) {
    return (std::filesystem::path(path) / "").lexically_normal().string();
  };
  return !mount.empty() && normal(directory).starts_with(normal(mount));
}

// The innermost that holds the directory, or else one on its device. Null if there is none.
const DescribedDisk* disk_under(const std::string& directory,
                                const std::vector<DescribedDisk>& described) {
  const auto closeness = [&](const DescribedDisk& disk) -> std::size_t {
    if (lies_in(disk.directory, directory)) return 1 + disk.directory.size();
    return is_same_device(disk.directory, directory) ? 1 : 0;
  };
  const auto closest = std::ranges::max_element(described, {}, closeness);
  return closeness(*closest) > 0 ? &*closest : nullptr;
}

class Predictor {
 public:
  explicit Predictor(const PredictionRequest& request)
      : request_(request),
        described_(request.machine.value_or(MachineDescription())),
        settings_(settings_of(request.workload)),
        result_{request.workload} {}

  Prediction predict() && {
    choose_machine();
    choose_known_disks();
    std::optional<Costs> costs = measure_records();
    Workload& workload = result_.workload;
    result_.forecast = forecast(workload, result_.profile);
    choose_other_disks();
    result_.forecast = forecast(workload, result_.profile);
    costs_ = costs ? *costs : measure_costs(workload, result_.profile, result_.forecast);
    scale_costs();
    result_.phases =
        time_phases(workload, result_.profile, result_.forecast, costs_, result_.resources);
    choose_compression();
    const Codec* const codec = codec_with_id(
        std::max(result_.profile.chosen.codec_id, result_.forecast.work.plan.store.codec_id));
    result_.spill_codec = codec != nullptr ? codec->name : "program";
    return std::move(result_);
  }

 private:
  void assume(std::string sentence) { result_.assumptions.push_back(std::move(sentence)); }

  // A budget is at most four fifths of the memory.
  void choose_machine() {
    const Machine here;
    Resources& resources = result_.resources;
    resources = {.cores = described_.cores.value_or(here.cores()),
                 .memory_bytes = described_.memory_bytes.value_or(here.total_memory_bytes()),
                 .nodes = result_.workload.kind == Kind::job ? described_.nodes : 1,
                 .network_bytes_per_second = described_.network_bytes_per_second};
    const std::uint64_t needed_bytes =
        std::min<std::uint64_t>(
            std::max(settings_.memory_bytes.value_or(0), settings_.buffer_bytes.value_or(0)),
            1ULL << 60) /
            4 * 5 +
        kMiB;
    const bool lacks_memory = needed_bytes > resources.memory_bytes + kMiB;
    if (lacks_memory) {
      assume(
          "The machine has only " + format_bytes(resources.memory_bytes) +
          " of memory, so a real sort would take less than was asked. This plan is for one with " +
          format_bytes(needed_bytes) + ".");
      resources.memory_bytes = needed_bytes;
    }
    const bool lacks_cores = !described_.cores && settings_.threads > resources.cores;
    if (lacks_cores) {
      assume("This machine has only " + counted(resources.cores, "core") +
             ". The plan is for one with a core for each thread.");
      resources.cores = std::min(settings_.threads.value_or(1), Team::kMostMembers);
    }
    result_.workload.nodes = resources.nodes;
    if (request_.machine || lacks_memory || lacks_cores)
      result_.workload.machine = Machine::described(resources.cores, resources.memory_bytes);
  }

  // Without directories all disks are used. A directory that no disk holds takes the next that
  // names none.
  std::vector<DiskModel> disks_under(const std::vector<std::string>& directories,
                                     const std::vector<DescribedDisk>& described) {
    std::vector<bool> is_used(described.size(), directories.empty());
    for (const std::string& directory : directories) {
      if (const DescribedDisk* const disk = disk_under(directory, described)) {
        is_used[disk - described.data()] = true;
        continue;
      }
      std::size_t next = 0;
      while (next < described.size() && (is_used[next] || !described[next].directory.empty()))
        ++next;
      if (next == described.size()) {
        throw UsageError("the machine has no disk for " + in_quotes(directory) +
                         "; add one with that directory, or leave out " + kDirectoriesSetting +
                         " to use all of its disks");
      }
      is_used[next] = true;
      assume("No disk names " + in_quotes(directory) + ", so it is taken to lie on disk " +
             std::to_string(next + 1) + " of the machine.");
    }
    std::vector<DiskModel> disks;
    for (std::size_t i = 0; i < described.size(); ++i) {
      if (is_used[i]) disks.push_back(described[i].model);
    }
    return disks;
  }

  void choose_known_disks() {
    Workload& workload = result_.workload;
    if (!settings_.emulated_disks.empty()) {
      Settings paired = settings_;
      pair_disks_with_directories(paired, default_temp_directory());
      for (const std::string& disk : paired.emulated_disks)
        workload.disks.push_back(DiskModel::parse(disk));
    } else if (!described_.disks.empty()) {
      workload.disks = disks_under(settings_.temp_directories, described_.disks);
    }
  }

  // The costs come with it where they are measured in the same run.
  std::optional<Costs> measure_records() {
    const Workload& workload = result_.workload;
    if (workload.is_parquet) {
      const ParquetSample sample = sample_parquet(workload, request_.parquet, request_.bytes);
      result_.profile = sample.profile;
      const RecordOptions& records = workload.sort.records;
      if (records.makes_rows() || records.result.order != ResultOrder::keys || workload.sort.next)
        assume(
            "This job on Parquet is predicted as a plain sort of its first Parquet input by the "
            "same keys. Reading values takes longer than that.");
      return sample.costs;
    }
    if (request_.records) {
      result_.profile = assume_profile(workload, *request_.records, request_.bytes.value_or(0));
      assume(
          "Without a file, the times are those of random records that are sorted by their bytes.");
    } else {
      result_.profile = measure_profile(workload, request_.bytes);
    }
    if (request_.bytes && result_.profile.input_records < 1)
      throw UsageError("--bytes needs a file with records, and a size that holds one");
    return std::nullopt;
  }

  // A disk of this machine is only measured if files that outgrow the page cache will wait for it.
  void choose_other_disks() {
    Workload& workload = result_.workload;
    Resources& resources = result_.resources;
    const Plan& plan = result_.forecast.work.plan;
    const std::uint64_t free_bytes = workload.machine.value_or(Machine()).free_memory_bytes();
    const bool is_large = overflows_cache(
        result_.profile.input_bytes / resources.nodes,
        minus(free_bytes,
              std::min<std::uint64_t>(plan.budget_bytes, 2 * result_.profile.input_bytes)));
    const bool is_emulated = !settings_.emulated_disks.empty();
    const bool has_temp_files = result_.forecast.moved_bytes() > 0;
    std::vector<DescribedDisk> real = described_.disks;
    if (real.empty() && (is_large || (plan.waits_for_disk && has_temp_files && !is_emulated))) {
      for (const std::string& directory : plan.settings.temp_directories) {
        const auto is_measured = [&](const DescribedDisk& disk) {
          return is_same_device(disk.directory, directory);
        };
        if (std::ranges::none_of(real, is_measured))
          real.push_back({directory, probe_disk(directory, kQuickProbe)});
      }
      assume(
          "The files outgrow the page cache, so this machine's disk was measured briefly; "
          "`spillway probe` does that better.");
      if (!is_emulated) workload.disks = disks_under({}, real);
    }
    if (is_large) {
      resources.data_disk = real[0].model;
    } else if (!described_.disks.empty()) {
      const double bytes = static_cast<double>(result_.profile.input_bytes) / resources.nodes;
      assume("The input is taken to be in the page cache. Reading it from the first disk takes " +
             format_seconds(bytes / real[0].model.read_bytes_per_second) + ".");
    }
    resources.is_data_on_temp_disk =
        !is_emulated && is_large &&
        (settings_.temp_directories.empty() || real[0].directory.empty() ||
         std::ranges::any_of(settings_.temp_directories,
                             std::bind_front(lies_in, real[0].directory)));
    if (is_emulated || is_large || plan.waits_for_disk) resources.temp_disks = workload.disks;
  }

  // About a quarter of a sort's time goes into copying.
  void scale_costs() {
    const ProcessorRates here = probe_processor();
    const ProcessorRates there = described_.rates.value_or(here);
    const double factor = 0.75 * here.sort_bytes_per_second / there.sort_bytes_per_second +
                          0.25 * here.copy_bytes_per_second / there.copy_bytes_per_second;
    costs_.scale(factor);
    for (Profile::Compression& choice : result_.profile.choices) choice.seconds_per_byte *= factor;
    result_.resources.copy_bytes_per_second = there.copy_bytes_per_second;
  }

  // Asks the store's policy with the waits that each of its choices would bring. Where it would go
  // back and forth, the fastest stands for the mixture.
  void choose_compression() {
    using Compression = SpillChoice::Compression;
    const Profile plain = result_.profile;
    const EngineWork work = result_.forecast.work;
    if (plain.choices[0].codec_id == 0 || work.spills == 0 || work.plan.store.fast_codec_id == 0)
      return;
    double bytes_per_second = 0;
    for (const DiskModel& disk : result_.resources.temp_disks)
      bytes_per_second += disk.write_bytes_per_second;
    SpillChoice choice;
    for (int steps = 0; steps < 2 && bytes_per_second > 0; ++steps) {
      const Profile::Compression& now =
          steps == 0 ? plain.chosen
                     : plain.choices.at(choice.compression == Compression::strong ? 1 : 0);
      const double bytes = work.spilled_bytes;
      const double waited = work.plan.threads * bytes * now.share / bytes_per_second -
                            work.spilled_records * costs_.spill - bytes * now.seconds_per_byte;
      choice = choose_spilling(
          {.free_memory_bytes = UINT64_MAX,
           .sample = {whole(bytes), whole(bytes * now.share), std::max(waited, 0.0)}},
          choice);
      if (choice.compression == Compression::none) return;
      Profile profile = plain;
      profile.chosen = plain.choices.at(choice.compression == Compression::strong ? 1 : 0);
      Forecast other = forecast(result_.workload, profile);
      std::vector<PhaseTime> phases =
          time_phases(result_.workload, profile, other, costs_, result_.resources);
      if (total_seconds(phases) >= total_seconds(result_.phases)) continue;
      result_.profile = profile;
      result_.forecast = std::move(other);
      result_.phases = std::move(phases);
    }
  }

  const PredictionRequest& request_;
  const MachineDescription described_;
  const Settings settings_;
  Costs costs_;
  Prediction result_;
};

}  // namespace

Prediction predict(const PredictionRequest& request) { return Predictor(request).predict(); }

}  // namespace spillway::tune
