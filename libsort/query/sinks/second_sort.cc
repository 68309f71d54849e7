#include "libsort/query/sinks/second_sort.h"

#include "libsort/query/sinks/last_key.h"

namespace spillway {
namespace {

constexpr std::size_t kSecondKeyBytes = sizeof(std::uint64_t);

}  // namespace

SecondSort::SecondSort(Context& context, Engine& first, std::uint64_t limit)
    : context_(context),
      order_({}, {Tail::Extent::prefix, kSecondKeyBytes}),
      engine_(context, {.schema = schema_, .limit = limit},
              plan_second_ring(context.plan, first.begin_reading(), limit)) {}

void SecondSort::take_from(Engine& first, const PrinterFactory& make_printer,
                           Pipeline::SecondKey key) {
  Meter& meter = context_.meter;
  const std::uint64_t input_records = meter.input_records;
  const std::uint64_t input_bytes = meter.input_bytes;
  meter.begin_phase("reorder", 2 * first.extent().weight());

  Adder& adder = engine_.adder();
  std::uint64_t number = 0;
  const Emit emit([&](std::string_view text) {
    char* const out = adder.add(kSecondKeyBytes + text.size());
    store_big_endian(out, number);
    copy_exactly(out + kSecondKeyBytes, text);
    adder.flush_if_long();
  });
  LastKey last_key(first.rules().schema);
  first.print(make_printer, emit, [&](std::string_view record) {
    if (key) {
      number = key(record);
    } else if (!last_key.is_shared_by(record)) {
      last_key.set(record);
      ++number;
    }
  });
  adder.flush();
  engine_.collector().finish();

  // What went from one engine to the other is neither input nor output.
  meter.input_records = input_records;
  meter.input_bytes = input_bytes;
  meter.output_records = 0;
}

PrinterFactory SecondSort::printers() {
  return printers_of(
      [](std::string_view record, std::string&) { return record.substr(kSecondKeyBytes); });
}

// Spills are numbered first, and then the results of merges.
void SecondSort::add_to(Stats& stats) const {
  Stats second = engine_.stats();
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
