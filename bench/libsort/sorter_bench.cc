// Sorter as a whole, over the settings that `spillway tune` sweeps. Rates count records.

#include <benchmark/benchmark.h>
#include <spillway/key.h>
#include <spillway/sorter.h>

#include <charconv>
#include <random>

namespace spillway {
namespace {

constexpr std::int64_t kRecords = 1 << 18;
constexpr std::size_t kMiB = 1 << 20;

// A key of two columns, as an application might hold it.
struct Reading {
  std::string station;
  std::int64_t time = 0;

  auto operator<=>(const Reading&) const = default;  // NOLINT(modernize-use-nullptr)
};

std::vector<Reading> readings(std::int64_t times = 1'000'000'000) {
  std::mt19937_64 random;
  std::vector<Reading> all(kRecords);
  for (Reading& it : all) {
    it = {"weather station " + std::to_string(random() % 1000),
          static_cast<std::int64_t>(random() % times)};
  }
  return all;
}

std::vector<std::string> binary_keys(const std::vector<Reading>& all) {
  KeyBuilder key;
  std::vector<std::string> keys;
  keys.reserve(all.size());
  for (const Reading& it : all)
    keys.emplace_back(key.clear().add_string(it.station).add_int(it.time).bytes());
  return keys;
}

std::vector<std::string> text_keys(const std::vector<Reading>& all) {
  std::vector<std::string> keys;
  keys.reserve(all.size());
  for (const Reading& it : all) keys.push_back(it.station + "\t" + std::to_string(it.time));
  return keys;
}

// Station and time of a text key, in place.
std::pair<std::string_view, std::int64_t> columns_of(std::string_view key) {
  const std::size_t tab = key.find('\t');
  std::int64_t time = 0;
  std::from_chars(key.begin() + tab + 1, key.end(), time);
  return {key.substr(0, tab), time};
}

template <typename T>
int sign_of(const T& a, const T& b) {
  const auto order = a <=> b;
  return std::is_lt(order) ? -1 : std::is_gt(order) ? 1 : 0;
}

void sort_all(benchmark::State& state, const SorterOptions& options,
              const std::vector<std::string>& keys) {
  const std::string value(60, 'v');
  Stats stats;
  while (state.KeepRunning()) {
    Sorter sorter(options);
    for (const std::string& key : keys) sorter.add(key, value);
    for (sorter.finish(); sorter.next();) {
    }
    stats = sorter.stats();
  }
  state.SetItemsProcessed(state.iterations() * kRecords);
  state.counters["spills"] = static_cast<double>(stats.spills.size());
  state.counters["merges"] = static_cast<double>(stats.merges.size());
}

SorterOptions in_memory() { return {.settings = {.memory_bytes = 256 * kMiB, .threads = 1}}; }

void order_by_bytes(benchmark::State& state) {
  sort_all(state, in_memory(), binary_keys(readings()));
}

void order_by_raw_comparator(benchmark::State& state) {
  SorterOptions options = in_memory();
  options.comparator = [](auto a, auto b) { return sign_of(columns_of(a), columns_of(b)); };
  sort_all(state, options, text_keys(readings()));
}

// As Hadoop does for a key type without a raw comparator.
void order_by_deserializing(benchmark::State& state) {
  const auto deserialize = [](std::string_view key) {
    const auto [station, time] = columns_of(key);
    return Reading{std::string(station), time};
  };
  SorterOptions options = in_memory();
  options.comparator = [&](auto a, auto b) { return sign_of(deserialize(a), deserialize(b)); };
  sort_all(state, options, text_keys(readings()));
}

void spill(benchmark::State& state) {
  Settings settings{.threads = static_cast<unsigned>(state.range(2)),
                    .buffer_bytes = state.range(0) * kMiB,
                    .spill_percent = static_cast<double>(state.range(1)) / 100};
  if (state.range(3) != 0) settings.record_percent = static_cast<double>(state.range(3)) / 100;
  sort_all(state, {.settings = settings}, binary_keys(readings()));
}

void merge_passes(benchmark::State& state) {
  sort_all(state, {.settings = {.buffer_bytes = kMiB / 2, .merge_factor = state.range(0)}},
           binary_keys(readings()));
}

void combiner(benchmark::State& state) {
  SorterOptions options{.settings = {.buffer_bytes = 2 * kMiB}};
  if (state.range(0) != 0)
    options.combiner = [](auto, std::string& value, auto next) { value[0] = next[0]; };
  sort_all(state, options, binary_keys(readings(2)));
}

BENCHMARK(order_by_bytes)->UseRealTime();
BENCHMARK(order_by_raw_comparator)->UseRealTime();
BENCHMARK(order_by_deserializing)->UseRealTime();
BENCHMARK(spill)
    ->ArgNames({"mb", "spill_percent", "threads", "record_percent"})
    ->ArgsProduct({{2, 8}, {50, 80, 100}, {1, 2}, {0, 5}})
    ->UseRealTime();
BENCHMARK(merge_passes)->ArgName("factor")->Arg(2)->Arg(4)->Arg(10)->Arg(100)->UseRealTime();
BENCHMARK(combiner)->ArgName("on")->Arg(0)->Arg(1)->UseRealTime();

}  // namespace
}  // namespace spillway
