#include "libsort/api/c/boundary.h"

using namespace spillway;
using namespace spillway::c;

// NOLINTBEGIN(readability-identifier-naming)
struct spillway_sorter {
  HostHooks hooks;
  Sorter sorter;
  std::vector<Record> added;
  std::vector<Range> ranges;
};

struct spillway_producer {
  HostHooks hooks;
  Sorter::Producer producer;
  std::vector<Record> added;
};

struct spillway_reader {
  HostHooks hooks;
  Sorter::Reader reader;
};
// NOLINTEND(readability-identifier-naming)

namespace {

std::span<const Record> convert(const spillway_record* records, std::size_t count,
                                std::vector<Record>& converted) {
  converted.clear();
  for (const spillway_record& record : span_of(records, count)) converted.push_back(from_c(record));
  return converted;
}

template <typename Reader>
spillway_status read_batch(Reader& reader, spillway_record* records, std::size_t capacity,
                           std::size_t* count) {
  given(count) = 0;
  spillway_record* const out = span_of(records, capacity).data();
  for (const Record& record : reader.next_batch(capacity)) out[(*count)++] = to_c(record);
  return *count > 0 ? SPILLWAY_OK : SPILLWAY_END;
}

Range range_from_c(const spillway_range& range) {
  require(range.partition <= UINT32_MAX, "the partition is not below the number of partitions");
  Range converted;
  if (range.partition >= 0) converted.partition = range.partition;
  if (range.from != nullptr) converted.from = view_of(range.from, range.from_size);
  if (range.to != nullptr) converted.to = view_of(range.to, range.to_size);
  return converted;
}

spillway_range range_to_c(const Range& range) {
  return {*range.partition, range.from ? range.from->data() : nullptr,
          range.from ? range.from->size() : 0, range.to ? range.to->data() : nullptr,
          range.to ? range.to->size() : 0};
}

}  // namespace

spillway_status spillway_sorter_new(const spillway_options* options, spillway_sorter** sorter,
                                    spillway_error** error) {
  return create(sorter, error, [&] {
    const spillway_options chosen = options != nullptr ? *options : spillway_options();
    return new spillway_sorter{chosen.hooks, Sorter(chosen.sorter)};
  });
}

spillway_status spillway_sorter_add(spillway_sorter* sorter, const spillway_record* records,
                                    size_t count, spillway_error** error) {
  return attempt(error, [&] { given(sorter).sorter.add(convert(records, count, sorter->added)); });
}

spillway_status spillway_sorter_spill_now(spillway_sorter* sorter, size_t* freed_bytes,
                                          spillway_error** error) {
  return attempt(error, [&] {
    const std::size_t freed = given(sorter).sorter.spill_now();
    if (freed_bytes != nullptr) *freed_bytes = freed;
  });
}

spillway_status spillway_sorter_reclaim_memory(spillway_sorter* sorter, size_t* freed_bytes,
                                               spillway_error** error) {
  return attempt(error, [&] {
    const std::size_t freed = given(sorter).sorter.reclaim_memory();
    if (freed_bytes != nullptr) *freed_bytes = freed;
  });
}

spillway_status spillway_sorter_finish(spillway_sorter* sorter, spillway_error** error) {
  return attempt(error, [&] { given(sorter).sorter.finish(); });
}

spillway_status spillway_sorter_next(spillway_sorter* sorter, spillway_record* record,
                                     spillway_error** error) {
  return attempt(error, [&] {
    spillway_record& result = given(record);
    const std::optional<Record> next = given(sorter).sorter.next();
    result = to_c(next.value_or(Record()));
    return next ? SPILLWAY_OK : SPILLWAY_END;
  });
}

spillway_status spillway_sorter_next_batch(spillway_sorter* sorter, spillway_record* records,
                                           size_t capacity, size_t* count, spillway_error** error) {
  return attempt(error, [&] { return read_batch(given(sorter).sorter, records, capacity, count); });
}

spillway_status spillway_sorter_rewind(spillway_sorter* sorter, spillway_error** error) {
  return attempt(error, [&] { given(sorter).sorter.rewind(); });
}

spillway_status spillway_sorter_cancel(spillway_sorter* sorter, spillway_error** error) {
  return attempt(error, [&] { given(sorter).sorter.cancel(); });
}

spillway_status spillway_sorter_progress(const spillway_sorter* sorter, const char** phase,
                                         uint64_t* done_bytes, uint64_t* total_bytes,
                                         spillway_error** error) {
  return attempt(error, [&] {
    const Progress progress = given(sorter).sorter.progress();
    given(phase) = progress.phase.empty() ? "" : progress.phase.data();  // It views a literal.
    given(done_bytes) = progress.done_bytes;
    given(total_bytes) = progress.total_bytes;
  });
}

spillway_status spillway_sorter_counter(const spillway_sorter* sorter, const char* name,
                                        uint64_t* value, spillway_error** error) {
  return attempt(error, [&] { given(value) = find_counter(given(sorter).sorter.stats(), name); });
}

void spillway_sorter_free(spillway_sorter* sorter) { delete sorter; }

spillway_status spillway_producer_new(spillway_sorter* sorter, spillway_producer** producer,
                                      spillway_error** error) {
  return create(producer, error, [&] {
    return new spillway_producer{given(sorter).hooks, sorter->sorter.producer()};
  });
}

spillway_status spillway_producer_add(spillway_producer* producer, const spillway_record* records,
                                      size_t count, spillway_error** error) {
  return attempt(error,
                 [&] { given(producer).producer.add(convert(records, count, producer->added)); });
}

void spillway_producer_free(spillway_producer* producer) { delete producer; }

spillway_status spillway_sorter_ranges(spillway_sorter* sorter, uint32_t partition,
                                       spillway_range* ranges, size_t capacity, size_t* count,
                                       spillway_error** error) {
  return attempt(error, [&] {
    given(count) = 0;
    spillway_range* const out = span_of(ranges, capacity).data();
    sorter->ranges = given(sorter).sorter.ranges(capacity, partition);
    for (const Range& range : sorter->ranges) out[(*count)++] = range_to_c(range);
  });
}

spillway_status spillway_reader_new(spillway_sorter* sorter, const spillway_range* range,
                                    spillway_reader** reader, spillway_error** error) {
  return create(reader, error, [&] {
    return new spillway_reader{
        given(sorter).hooks,
        sorter->sorter.reader(range != nullptr ? range_from_c(*range) : Range())};
  });
}

spillway_status spillway_reader_next_batch(spillway_reader* reader, spillway_record* records,
                                           size_t capacity, size_t* count, spillway_error** error) {
  return attempt(error, [&] { return read_batch(given(reader).reader, records, capacity, count); });
}

spillway_status spillway_reader_rewind(spillway_reader* reader, spillway_error** error) {
  return attempt(error, [&] { given(reader).reader.rewind(); });
}

void spillway_reader_free(spillway_reader* reader) { delete reader; }
