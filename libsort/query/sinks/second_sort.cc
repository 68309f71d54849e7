#include "libsort/query/sinks/second_sort.h"

#include "libsort/query/sinks/last_key.h"

namespace spillway {
namespace {

constexpr std::size_t kSecondKeyBytes = sizeof(std::uint64_t);

}  // namespace

SecondSort::SecondSort(Context& context, Engine& first, const Pipeline& pipeline,
                       std::uint64_t limit)
    : context_(context),
      first_(first),
      pipeline_(pipeline),
      printed_(context, first,
               {.make_printer = pipeline.printers(), .tagger = pipeline.second_key()}),
      order_({}, {Tail::Extent::prefix, kSecondKeyBytes}),
      engine_(context, {.schema = schema_, .limit = limit},
              plan_second_ring(context.plan, first.memory_bytes(), limit)) {
  engine_.collector().stop_counting_input();
}

std::uint64_t SecondSort::take_all() {
  context_.meter.begin_phase("reorder", 2 * first_.extent().weight());
  Adder& adder = engine_.adder();
  const std::optional<RandomKeys>& random = pipeline_.second_shuffle();
  std::uint64_t place = 0;
  std::uint64_t number = 0;
  LastKey last_key(first_.rules().schema);
  const std::uint64_t count = printed_.read([&](const PrintedTexts& texts) {
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (random) {
        number = (*random)(place++);
      } else if (pipeline_.second_key()) {
        number = texts.tag(i);
      } else if (!last_key.is_shared_by(texts.record(i))) {
        last_key.set(texts.record(i));
        ++number;
      }
      const std::string_view text = texts.text(i);
      char* const out = adder.add(kSecondKeyBytes + text.size());
      store_big_endian(out, number);
      copy_exactly(out + kSecondKeyBytes, text);
      adder.flush_if_long();
    }
  });
  adder.flush();
  engine_.collector().finish();
  return count;
}

PrinterFactory SecondSort::printers() {
  return part_printers([](std::string_view record) { return record.substr(kSecondKeyBytes); });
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
