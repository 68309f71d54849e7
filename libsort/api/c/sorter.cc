#include "libsort/api/c/boundary.h"

using namespace spillway;
using namespace spillway::c;

// NOLINTBEGIN(readability-identifier-naming)
struct spillway_sorter {
  Sorter sorter;
  std::vector<Record> added;
  std::string copies;  // Of the records of the last batch that was read.
};

struct spillway_producer {
  Sorter::Producer producer;
  std::vector<Record> added;
};
// NOLINTEND(readability-identifier-naming)

namespace {

std::span<const Record> convert(const spillway_record* records, std::size_t count,
                                std::vector<Record>& converted) {
  converted.clear();
  for (const spillway_record& record : span_of(records, count)) converted.push_back(from_c(record));
  return converted;
}

// The last record that it reads is still valid where it is, so only those before it are copied.
std::size_t read_batch(spillway_sorter& handle, std::span<spillway_record> records) {
  constexpr std::size_t kMostCopiedBytes = 256 * kKiB;
  std::string& copies = handle.copies;
  copies.clear();
  copies.reserve(kMostCopiedBytes);
  const auto copy = [&](std::string_view bytes) {
    return std::string_view(copies.append(bytes)).substr(copies.size() - bytes.size());
  };
  std::size_t count = 0;
  while (const std::optional<Record> record = handle.sorter.next()) {
    const bool is_last =
        count + 1 == records.size() ||
        copies.size() + record->key.size() + record->value.size() > kMostCopiedBytes;
    records[count++] =
        to_c(is_last ? *record : Record{copy(record->key), copy(record->value), record->partition});
    if (is_last) break;
  }
  return count;
}

}  // namespace

spillway_status spillway_sorter_new(const spillway_options* options, spillway_sorter** sorter,
                                    spillway_error** error) {
  return create(sorter, error, [&] {
    return new spillway_sorter{Sorter(options != nullptr ? options->sorter : SorterOptions())};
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
  return attempt(error, [&] {
    given(count) = 0;
    require(capacity > 0, "a batch needs room for at least one record");
    *count = read_batch(given(sorter), span_of(records, capacity));
    return *count > 0 ? SPILLWAY_OK : SPILLWAY_END;
  });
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
  return create(producer, error,
                [&] { return new spillway_producer{given(sorter).sorter.producer()}; });
}

spillway_status spillway_producer_add(spillway_producer* producer, const spillway_record* records,
                                      size_t count, spillway_error** error) {
  return attempt(error,
                 [&] { given(producer).producer.add(convert(records, count, producer->added)); });
}

void spillway_producer_free(spillway_producer* producer) { delete producer; }
