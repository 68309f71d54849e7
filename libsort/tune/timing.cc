#include "libsort/tune/timing.h"

#include "libsort/mapreduce/job/job_keys.h"

namespace spillway::tune {
namespace {

// Measured with `./dev bench`, and relative where they can be.
constexpr double kCostOfTwiceTheThreads = 0.07;
constexpr double kUsualOverBest = 1.1;    // The sample is timed at its best, and in a small buffer.
constexpr double kIdleShare = 0.05;       // Of several threads' time, as steps begin and end.
constexpr double kExpandingShare = 0.35;  // Of the time to compress.
constexpr double kProcessStartSeconds = 0.003;
constexpr double kJobStartSeconds = 0.06;
constexpr double kTaskStartSeconds = 0.04;

double real(std::uint64_t count) { return static_cast<double>(count); }

struct DiskTime {
  double moving = 0;
  double seeking = 0;
  double waiting = 0;  // For the answers to requests that are made one by one, by all threads.

  [[nodiscard]] double busy() const { return moving + seeking; }
  DiskTime& operator+=(const DiskTime& more) {
    return *this = {moving + more.moving, seeking + more.seeking, waiting + more.waiting};
  }
};

// What one phase asks of each resource, in seconds.
struct PhaseLoad {
  double cpu = 0;  // On one thread.
  double serial = 0;
  unsigned threads = 1;
  DiskTime temp;
  double data = 0;
  double unshared = 0;  // While the disks of the temporary files stand idle.
  double network = 0;
};

class EngineTimer {
 public:
  EngineTimer(const Profile& profile, const Costs& costs, const Resources& resources,
              const EngineWork& work)
      : profile_(profile),
        costs_(costs),
        resources_(resources),
        work_(work),
        plan_(work.plan),
        pace_(forecast_pace(plan_, resources.temp_disks)) {}

  [[nodiscard]] PhaseLoad collect(double share) const {
    const double filling = share * costs_.collect;
    PhaseLoad load = spills();
    load.cpu += filling;
    load.serial = share * costs_.serial_collect;
    if (const auto& disk = resources_.data_disk)
      load.data = share * real(profile_.input_bytes) / disk->read_bytes_per_second;
    // Between two spills the disks have only the write queue to work on.
    const double fill_seconds =
        std::max({filling / real(std::min(plan_.threads, resources_.cores)), load.serial,
                  resources_.is_data_on_temp_disk ? 0 : load.data});
    const double each = fill_seconds *
                        std::min(work_.spilled_records / (share * profile_.ring_records + 1), 1.0) /
                        real(work_.spills + (work_.spills == 0));
    const double percent = plan_.threads > 1 ? plan_.collector.spill_percent : 1;
    const double queue_seconds =
        pace_ ? load.temp.busy() * queued_blocks() * work_.block_bytes / (work_.spilled_bytes + 1)
              : 0;
    const double pause = std::max(each * (2 * percent - 1) / percent - queue_seconds, 0.0);
    load.unshared = each + real(work_.spills) * pause;
    return load;
  }

  [[nodiscard]] PhaseLoad spills() const {
    PhaseLoad load{.cpu = work_.spilled_records * costs_.spill + compressing(work_.spilled_bytes),
                   .threads = plan_.threads};
    load.temp =
        writing(work_.spilled_bytes, work_.spilled_bytes / real(work_.spills + (work_.spills == 0)),
                plan_.threads);
    return load;
  }

  [[nodiscard]] PhaseLoad passes() const {
    PhaseLoad load;
    for (const MergeWork& pass : work_.passes) {
      load.cpu += pass.records * costs_.pass + compressing(pass.written_bytes) +
                  kExpandingShare * compressing(pass.read_bytes);
      load.threads = std::max(load.threads, pass.threads);
      load.temp += reading(pass, pace_ ? real(plan_.store.spill_behind_blocks) : 0);
      load.temp += writing(pass.written_bytes, pass.written_bytes / 4, pass.threads + 1);
    }
    return load;
  }

  [[nodiscard]] PhaseLoad last_merge(double each, double held_each, double most_records) const {
    const MergeWork& merge = work_.last_merge;
    const double share = std::min(most_records / (merge.records + 1), 1.0);
    MergeWork read = merge;
    read.read_bytes *= share;
    return {.cpu = share * ((merge.records - merge.held_records) * each +
                            merge.held_records * held_each) +
                   kExpandingShare * compressing(read.read_bytes),
            .threads = merge.threads,
            .temp = reading(read, 0)};
  }

 private:
  [[nodiscard]] double queued_blocks() const {
    return real(plan_.store.write_behind_blocks + plan_.store.spill_behind_blocks);
  }
  [[nodiscard]] double compressing(double stored_bytes) const {
    return stored_bytes / profile_.chosen.share * profile_.chosen.seconds_per_byte;
  }

  // Threads fill the write queue in turn, and the disk gets twice one's share at a stretch.
  [[nodiscard]] DiskTime writing(double bytes, double run_bytes, unsigned writers) const {
    const double disks = real(resources_.temp_disks.size());
    const double queued_bytes =
        pace_ ? 2 * queued_blocks() * work_.block_bytes / real(writers) / disks : 0;
    return moving(
        true, bytes,
        writers == 1 ? run_bytes / disks : std::min(queued_bytes, run_bytes / real(writers)));
  }

  [[nodiscard]] DiskTime reading(const MergeWork& merge, double lent_blocks) const {
    if (merge.runs == 0) return {};
    const double blocks =
        pace_ ? (real(merge.blocks_in_memory) - lent_blocks) / real(merge.runs) - 1 : 0;
    const double stretch_bytes =
        std::max(blocks, 1.0) * work_.block_bytes / real(resources_.temp_disks.size());
    // A stretch also ends with the part of the run that one thread wrote.
    const double part_bytes = merge.read_bytes / real(merge.runs * plan_.threads);
    return moving(false, merge.read_bytes, 1 / (1 / stretch_bytes + 1 / (part_bytes + 1)));
  }

  // The disks share the bytes by their speeds.
  [[nodiscard]] DiskTime moving(bool writes, double bytes, double stretch_bytes) const {
    if (bytes <= 0 || !plan_.waits_for_disk || resources_.temp_disks.empty()) return {};
    stretch_bytes = std::max(stretch_bytes, work_.block_bytes);
    const double request_bytes =
        pace_ ? std::clamp(std::min(real(pace_->request_bytes), stretch_bytes), work_.block_bytes,
                           DeviceQueue::kMostPieces * work_.block_bytes)
              : work_.block_bytes;
    double rate = 0;
    double streaming_rate = 0;
    double latency = 0;
    for (const DiskModel& disk : resources_.temp_disks) {
      const double streaming =
          disk.service_seconds(writes, request_bytes, false) / request_bytes + 1e-12;
      const double in_flight_bytes =
          pace_ ? std::max(queued_blocks() * work_.block_bytes, request_bytes) : HUGE_VAL;
      streaming_rate += 1 / streaming;
      rate += 1 / std::max(streaming + disk.seek_seconds / stretch_bytes,
                           disk.latency_seconds / in_flight_bytes);
      latency = std::max(latency, disk.latency_seconds);
    }
    const double seconds = bytes / rate;
    const double waiting =
        pace_ ? 0 : seconds * real(resources_.temp_disks.size()) + bytes / request_bytes * latency;
    return {bytes / streaming_rate, seconds - bytes / streaming_rate, waiting};
  }

  const Profile& profile_;
  const Costs& costs_;
  const Resources& resources_;
  const EngineWork& work_;
  const Plan& plan_;
  const std::optional<DevicePace> pace_;
};

void add(PhaseLoad& sum, const PhaseLoad& more) {
  sum.cpu += more.cpu;
  sum.temp += more.temp;
  sum.data += more.data;
}

PhaseTime time_of(std::string name, const PhaseLoad& load, const Resources& resources) {
  const double threads = std::min(load.threads, resources.cores);
  const double cpu =
      load.cpu * kUsualOverBest * (1 + kCostOfTwiceTheThreads * std::log2(load.threads));
  const double computing = cpu / threads * (threads > 1 ? 1 + kIdleShare : 1);
  const double beside_temp =
      resources.is_data_on_temp_disk
          ? load.data / real(std::max<std::size_t>(resources.temp_disks.size(), 1))
          : 0;
  const bool has_temp = load.temp.busy() > 0;
  const std::pair<double, Limit> bounds[] = {
      {computing, Limit::cores},
      {load.serial, Limit::one_thread},
      {has_temp ? load.temp.busy() + beside_temp + load.unshared : 0,
       load.unshared > load.temp.busy() ? (load.data > computing ? Limit::data_disk : Limit::cores)
       : load.temp.seeking > load.temp.moving ? Limit::temp_seeks
                                              : Limit::temp_disks},
      {load.temp.waiting > 0 ? computing + load.temp.waiting / load.threads : 0,
       computing > load.temp.waiting / load.threads ? Limit::cores : Limit::temp_latency},
      {load.data, Limit::data_disk},
      {load.network, Limit::network}};
  const auto& [seconds, limit] =
      *std::ranges::max_element(bounds, {}, &std::pair<double, Limit>::first);
  return {std::move(name), seconds, cpu, load.serial, limit};
}

// One thread at a time writes to a file through the page cache.
void add_output(PhaseLoad& load, double bytes, const Resources& resources) {
  if (resources.data_disk) {
    load.data += bytes / resources.data_disk->write_bytes_per_second;
  } else {
    load.serial = std::max(load.serial, bytes / resources.copy_bytes_per_second);
  }
}

std::vector<PhaseTime> time_sort(const Workload& workload, const Profile& profile,
                                 const Forecast& forecast, const Costs& costs,
                                 const Resources& resources) {
  std::vector<PhaseTime> phases = {
      {"start", kProcessStartSeconds + costs.start, costs.start, costs.start, Limit::start}};
  const auto add_phase = [&](const char* name, const PhaseLoad& load) {
    phases.push_back(time_of(name, load, resources));
  };
  const EngineTimer first(profile, costs, resources, forecast.work);
  const bool is_map = workload.kind != Kind::sort;
  if (forecast.files == 0)
    add_phase(is_map ? "map" : "collect", first.collect(forecast.first_map_share));
  if (!forecast.work.passes.empty()) add_phase("merge", first.passes());
  PhaseLoad load = first.last_merge(costs.last_merge, costs.held_merge,
                                    is_map ? HUGE_VAL : real(first_limit(workload.sort.records)));
  if (forecast.files > 0 && resources.data_disk)
    load.data = real(profile.input_bytes) / resources.data_disk->read_bytes_per_second;
  if (forecast.second) {
    const EngineTimer second(profile, costs, resources, forecast.second_work);
    const PhaseLoad spills = second.spills();
    load.temp += spills.temp;
    load.cpu +=
        spills.cpu - forecast.second_work.spilled_records * costs.spill;  // Only its codec is new.
    add_phase("reorder", load);
    load = second.last_merge(
        costs.second_merge, costs.second_merge,
        real(workload.sort.records.limits_groups() ? UINT64_MAX
                                                   : workload.sort.records.result.limit));
    add(load, second.passes());
  }
  const auto& counters = is_map ? forecast.first.counters : forecast.stats.counters;
  const double written_bytes =
      real(counters.at(is_map ? "MAP_OUTPUT_MATERIALIZED_BYTES" : "BYTES_WRITTEN"));
  if (workload.kind != Kind::job) add_output(load, written_bytes, resources);
  if (is_map)
    load.serial = std::max(load.serial, load.cpu * 2 / 3);  // One thread writes its output.
  add_phase("output", load);
  return phases;
}

// Tasks run in waves, and those of a node share its cores and its disks.
PhaseTime time_tasks(const char* name, const PhaseTime& one, std::size_t tasks, std::size_t slots,
                     PhaseLoad all, const Resources& resources) {
  const double nodes = real(std::min<std::size_t>(resources.nodes, tasks));
  const double waves = std::ceil(real(tasks) / real(slots * resources.nodes));
  all.cpu = (all.cpu * kUsualOverBest + real(tasks) * kTaskStartSeconds) / nodes;
  all.temp = {all.temp.moving / nodes, all.temp.seeking / nodes};
  all.data /= nodes;
  all.network /= nodes;
  all.threads = 1;
  PhaseTime time =
      time_of(name, {.temp = all.temp, .data = all.data, .network = all.network}, resources);
  if (const double computing = all.cpu / resources.cores; computing > time.seconds)
    time = {name, computing};
  if (const double in_waves = waves * (one.seconds + kTaskStartSeconds); in_waves > time.seconds)
    time = {name, in_waves, 0, 0, one.limit};
  time.cpu_seconds = all.cpu * nodes;
  return time;
}

// Each map output and each fetch is one request.
DiskTime time_files(const Resources& resources, bool writes, double bytes, double requests) {
  double rate = 0;
  double seek_seconds = 0;
  for (const DiskModel& disk : resources.temp_disks) {
    rate += disk.bytes_per_second(writes);
    seek_seconds = std::max(seek_seconds, disk.seek_seconds);
  }
  if (rate == 0) return {};
  return {bytes / rate, requests * seek_seconds / real(resources.temp_disks.size())};
}

std::vector<PhaseTime> time_job(const Workload& workload, const Profile& profile,
                                const Forecast& forecast, const Costs& costs,
                                const Resources& resources) {
  using mapreduce::TaskKind;
  const auto slots = [&](TaskKind kind) {
    return mapreduce::slots_of_node(workload.conf, kind, resources.cores);
  };
  const double maps = 1 / std::max(forecast.first_map_share, 1e-12);
  const double shuffled_bytes = real(forecast.stats.counters.at("MAP_OUTPUT_MATERIALIZED_BYTES"));
  const std::vector<PhaseTime> map_phases =
      time_sort(workload, profile, forecast, costs, resources);
  PhaseTime map = *std::ranges::max_element(map_phases, {}, &PhaseTime::seconds);
  map.seconds =
      total_seconds(map_phases) + time_files(resources, true, shuffled_bytes / maps, 1).busy();
  const EngineTimer timer(profile, costs, resources, forecast.work);
  PhaseLoad one = timer.collect(forecast.first_map_share);
  add(one, timer.passes());
  add(one, timer.last_merge(costs.last_merge, costs.held_merge, HUGE_VAL));
  PhaseLoad mapping{.cpu = maps * one.cpu,
                    .temp = {maps * one.temp.moving, maps * one.temp.seeking},
                    .data = maps * one.data};
  mapping.temp += time_files(resources, true, shuffled_bytes, maps);

  const double reduces = real(forecast.reduces);
  const auto counter = [&](const char* name) {
    return forecast.reduce.counters.contains(name)
               ? reduces * real(forecast.reduce.counters.at(name))
               : 0;
  };
  PhaseLoad reducing{
      .cpu = (forecast.reduced_records + counter("SPILLED_RECORDS")) * costs.reduce,
      .temp =
          time_files(resources, false, shuffled_bytes + counter("FILE_BYTES_READ"), maps * reduces),
      .network = shuffled_bytes * (1 - 1.0 / resources.nodes) / resources.network_bytes_per_second};
  reducing.temp += time_files(resources, true, counter("FILE_BYTES_WRITTEN"), 0);
  if (resources.data_disk)
    reducing.data = shuffled_bytes / resources.data_disk->write_bytes_per_second;
  // Other threads fetch and merge for it, but a reducer has only one.
  const bool has_helpers = 2 * forecast.reduces <= resources.cores * resources.nodes;
  const PhaseTime reduce{.seconds = reducing.cpu / reduces * (has_helpers ? 0.7 : 1),
                         .limit = has_helpers ? Limit::one_thread : Limit::cores};
  return {{"start", kJobStartSeconds, 0, 0, Limit::start},
          time_tasks("maps", map, forecast.maps, slots(TaskKind::map), mapping, resources),
          time_tasks("reduces", reduce, forecast.reduces, slots(TaskKind::reduce), reducing,
                     resources)};
}

}  // namespace

std::vector<PhaseTime> time_phases(const Workload& workload, const Profile& profile,
                                   const Forecast& forecast, const Costs& costs,
                                   const Resources& resources) {
  return (workload.kind == Kind::job && forecast.maps > 0 ? time_job : time_sort)(
      workload, profile, forecast, costs, resources);
}

std::string_view describe(Limit limit) {
  constexpr std::string_view kWords[] = {"starting up",
                                         "the processors",
                                         "work that only one thread can do",
                                         "the disks of the temporary files",
                                         "seeks among the temporary files",
                                         "waiting for the temporary files, request by request",
                                         "the disk of the input and the output",
                                         "the network"};
  return kWords[static_cast<std::size_t>(limit)];
}

}  // namespace spillway::tune
