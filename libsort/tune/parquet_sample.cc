#include "libsort/tune/parquet_sample.h"

#include "libsort/io/codec_traits.h"
#include "libsort/io/temp_directories.h"
#include "libsort/tune/run_record.h"

namespace spillway::tune {
namespace {

Stats sort_first_rows(const Workload& workload, const RunnerOptions& options,
                      std::string_view codec) {
  const WorkDirectory directory(default_temp_directory());
  const Machine machine = workload.machine.value_or(Machine());
  const Settings& settings = workload.sort.settings;
  std::vector<std::string> words = {workload.sort.records.result.join ? "sample-join" : "sample"};
  words.insert(words.end(), options.words.begin(), options.words.end());
  words.insert(
      words.end(),
      {"-S", std::to_string(settings.memory_bytes.value_or(machine.free_memory_bytes() / 4)) + "b",
       "--parallel", std::to_string(settings.threads.value_or(machine.cores())), "--stats",
       directory / "stats", "--output", directory / "output.parquet"});
  if (!codec.empty()) words.insert(words.end(), {"--spill-codec", std::string(codec)});
  words.emplace_back("--");
  words.insert(words.end(), workload.inputs.begin(), workload.inputs.end());
  run_program(options, directory, words);
  return parse_run(read_small_file(directory / "stats", kGiB)).stats;
}

SpillStats sum_of_spills(const Stats& stats) {
  SpillStats sum;
  for (const SpillStats& spill : stats.spills)
    sum = {sum.records + spill.records,
           sum.bytes + spill.bytes,
           sum.stored_bytes + spill.stored_bytes,
           {},
           sum.seconds + spill.seconds};
  return sum;
}

double quotient(std::uint64_t a, std::uint64_t b) {
  return static_cast<double>(a) / static_cast<double>(std::max<std::uint64_t>(b, 1));
}

}  // namespace

ParquetSample sample_parquet(const Workload& workload, const RunnerOptions& options,
                             std::optional<std::uint64_t> input_bytes) {
  const Stats stats = sort_first_rows(workload, options, "");
  const auto counter = [&](const char* name) { return stats.counters.at(name); };
  const double scale = input_bytes ? quotient(*input_bytes, counter("BYTES_READ")) : 1;
  const double rows = scale * static_cast<double>(counter("UNCOPIED_RECORDS"));
  const auto sampled_rows = static_cast<double>(counter("MAP_INPUT_RECORDS"));
  const SpillStats spills = sum_of_spills(stats);

  Profile profile{.input_bytes = input_bytes.value_or(counter("BYTES_READ")),
                  .sampled_bytes =
                      whole(sampled_rows * quotient(counter("BYTES_READ"), counter("ALL_RECORDS"))),
                  .is_hypothetical = input_bytes.has_value(),
                  .input_records = scale * static_cast<double>(counter("ALL_RECORDS")),
                  .ring_records = rows,
                  .is_total = false};
  profile.sorter_share = {quotient(counter("SORTER_BYTES"), counter("BUDGET_BYTES")),
                          static_cast<unsigned>(counter("THREADS"))};
  // A table that is too small to spill even there will not in its real buffer.
  profile.record_bytes = profile.spilled_bytes = quotient(spills.bytes, spills.records);
  if (!stats.spills.empty()) {
    const double ring_bytes = quotient(counter("BUFFER_BYTES"), stats.spills[0].records);
    profile.packed_share = ring_bytes < profile.record_bytes + sizeof(Entry) / 2.0 ? 1 : 0;
    profile.held_bytes = ring_bytes - (profile.is_packed() ? 0 : sizeof(Entry));
    profile.densities = {
        {sampled_rows, profile.record_bytes, quotient(spills.stored_bytes, spills.records)}};
  }
  const Settings& settings = workload.sort.settings;
  if (!workload.disks.empty() && spills.records > 0 && settings.may_compress_spills &&
      !settings.compress_spills) {
    const auto try_codec = [&](const Codec& codec) {
      const SpillStats smaller = sum_of_spills(sort_first_rows(workload, options, codec.name));
      return Profile::Compression{codec.id, quotient(smaller.stored_bytes, spills.stored_bytes),
                                  std::max(smaller.seconds - spills.seconds, 0.0) /
                                      static_cast<double>(spills.stored_bytes)};
    };
    profile.choices = {try_codec(fastest_codec()), try_codec(strong_fast_codec())};
  }
  if (sampled_rows == 0) return {profile, {}};
  return {profile, costs_of({stats, sampled_rows / rows, sampled_rows}, profile)};
}

}  // namespace spillway::tune
