#include "libsort/query/sinks/second_sort.h"

#include "libsort/query/sinks/last_key.h"

namespace spillway {
namespace {

constexpr std::size_t kNumberBytes = sizeof(std::uint64_t);
constexpr unsigned kPlaceBits = 44;  // Within a range.

}  // namespace

SecondSort::SecondSort(Context& context, Engine& first, const Pipeline& pipeline,
                       std::uint64_t limit, std::optional<std::uint64_t> range)
    : context_(context),
      first_(first),
      pipeline_(pipeline),
      first_place_(range.value_or(0) << kPlaceBits),
      // With its place after the number, a record ties with none, and so ranges can end anywhere.
      key_bytes_(range && pipeline.second_key() ? 2 * kNumberBytes : kNumberBytes),
      printed_(context, first,
               {.make_printer = pipeline.printers(), .tagger = pipeline.second_key()}),
      order_({}, {Tail::Extent::prefix, key_bytes_}),
      engine_(context, {.schema = schema_, .limit = limit},
              plan_second_ring(context.plan, first.memory_bytes(), limit)) {
  engine_.collector().stop_counting_input();
}

std::uint64_t SecondSort::take_all() {
  context_.meter.begin_phase("reorder", 2 * first_.extent().weight());
  Adder& adder = engine_.adder();
  const std::optional<RandomKeys>& random = pipeline_.second_shuffle();
  std::uint64_t place = first_place_;
  std::uint64_t number = first_place_;
  LastKey last_key(first_.rules().schema);
  const std::uint64_t count = printed_.read([&](const PrintedTexts& texts) {
    for (std::size_t i = 0; i < texts.size(); ++i, ++place) {
      if (random) {
        number = (*random)(place);
      } else if (pipeline_.second_key()) {
        number = texts.tag(i);
      } else if (!last_key.is_shared_by(texts.record(i))) {
        last_key.set(texts.record(i));
        ++number;
      }
      const std::string_view text = texts.text(i);
      char* const out = adder.add(key_bytes_ + text.size());
      store_big_endian(out, number);
      if (key_bytes_ > kNumberBytes) store_big_endian(out + kNumberBytes, place);
      copy_exactly(out + key_bytes_, text);
      adder.flush_if_long();
    }
  });
  adder.flush();
  engine_.collector().finish();
  return count;
}

PrinterFactory SecondSort::printers() const {
  return part_printers(
      [size = key_bytes_](std::string_view record) { return record.substr(size); });
}

// Spills are numbered first, and then the results of merges.
void append_spills_and_merges(Stats& stats, Stats second) {
  const auto renumber = [](Stats& sort, std::size_t spill_shift, std::size_t merge_shift) {
    for (MergeStats& merge : sort.merges) {
      for (std::size_t& run : merge.runs)
        run += run < sort.spills.size() ? spill_shift : merge_shift;
    }
  };
  renumber(stats, 0, second.spills.size());
  renumber(second, stats.spills.size(), stats.spills.size() + stats.merges.size());
  stats.spills.insert(stats.spills.end(), second.spills.begin(), second.spills.end());
  stats.merges.insert(stats.merges.end(), second.merges.begin(), second.merges.end());
  stats.blocked_seconds += second.blocked_seconds;
}

}  // namespace spillway
