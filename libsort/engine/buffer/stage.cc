#include "libsort/engine/buffer/stage.h"

#include <cassert>

#include "libsort/base/stage_time.h"
#include "libsort/keys/group_encoder.h"

namespace spillway {
namespace {

// After three arrays with a word for each record, these make up the spare memory.
std::size_t words_of(const StageOptions& options) {
  return std::max(options.max_words, 2 * options.max_records + kSlackBytes / sizeof(Word));
}

}  // namespace

Stage::Stage(const Schema& schema, const StageOptions& options, Allocator* allocator,
             SeenRecords* seen)
    : schema_(schema),
      options_(options),
      sorter_(schema.order, options.max_records),
      memory_(memory_bytes(options) + schema.order.max_encoded_words() * sizeof(Word), allocator),
      items_(memory_.as<SortItem>()),
      scratch_(items_ + options.max_records),
      codes_(scratch_ + options.max_records),
      words_(codes_ + options.max_records),
      bounds_(reinterpret_cast<std::uint32_t*>(words_ + words_of(options) +
                                               schema.order.max_encoded_words())),
      word_bounds_(bounds_ + options.max_records + 1),
      chosen_(word_bounds_ + options.max_records + 1),
      seen_(seen) {
  assert(options.max_records <= kNumberMask);
}

std::size_t Stage::memory_bytes(const StageOptions& options) {
  constexpr std::size_t kPerRecord =
      3 * sizeof(SortItem) + 3 * sizeof(std::uint32_t) + BatchSorter::kBytesPerRecord;
  return (options.max_records + 1) * kPerRecord + words_of(options) * sizeof(Word);
}

Usage Stage::usage_of(std::size_t number) const {
  const Keyed keyed = arrivals_.keyed(number);
  return {1, keyed.record.size() + schema_.trailer_bytes, keyed.words.size()};
}

std::size_t Stage::sort(const char* bytes, std::size_t terminator_bytes, std::size_t first,
                        std::size_t last, const Keyed* cutoff) {
  arrivals_ = {bytes, bounds_, terminator_bytes, words_,
               schema_.order.has_columns() ? word_bounds_ : nullptr};
  first_ = next_ = first;
  taken_ = 0;
  schema_.order.specialize([&](auto order) {
    unsorted_chosen_ ? index<true>(order, last, cutoff) : index<false>(order, last, cutoff);
  });
  sorter_.sort(arrivals_, {items_, left_.records}, scratch_, codes_);
  if (options_.combiner != nullptr) combine();
  while (left_.records > options_.limit)
    left_ = left_ - usage_of(item_number(items_[left_.records - 1]));
  return next_;
}

void Stage::find_repeats(std::uint64_t ticket, const char* bytes, std::size_t terminator_bytes,
                         std::size_t records) {
  unsorted_chosen_.reset();
  if (seen_ == nullptr) return;
  if (rounds_unchecked_ > 0) {
    --rounds_unchecked_;
    return;
  }
  const Arrivals arrivals{bytes, bounds_, terminator_bytes};
  unsorted_chosen_ = {chosen_, seen_->drop_repeats(ticket, arrivals, records, chosen_)};
  if (unsorted_chosen_->size() > records - records / 16) rounds_unchecked_ = 15;
}

template <bool kIsChosen, typename Keys>
void Stage::index(Keys order, std::size_t last, const Keyed* cutoff) {
  const Arrivals arrivals = arrivals_;
  SortItem* const items = items_;
  const std::size_t first = first_;
  const std::size_t size = kIsChosen ? unsorted_chosen_->size() : last - first;
  const auto number_at = [&](std::size_t i) {
    return kIsChosen ? (*unsorted_chosen_)[i] : first + i;
  };
  Usage kept;
  std::size_t longest = 0;
  const auto keep = [&](const Keyed& keyed, std::size_t number) {
    if (cutoff != nullptr && order.compare(keyed, *cutoff).sign > 0) return;
    items[kept.records] = make_item(order.word(keyed, 0), number);
    kept = kept + Usage{1, keyed.record.size(), keyed.words.size()};
    longest = std::max(longest, keyed.record.size());
  };
  std::size_t done = 0;
  if constexpr (Keys::kMayHaveColumns) {
    const StageTime timed(SortStage::keys);
    Word* const words = words_;
    std::uint32_t* const word_bounds = word_bounds_;
    const std::size_t max_words = options_.max_words;
    for (GroupEncoder encoder(order); done < size && kept.words <= max_words;) {
      const std::size_t count = encoder.encode(
          size - done, [&](std::size_t i) { return arrivals.record(number_at(done + i)); });
      for (std::size_t i = 0; i < count && kept.words <= max_words; ++i, ++done) {
        const std::size_t number = number_at(done);
        Word* const end = encoder.put(i, words + kept.words);
        word_bounds[number] = static_cast<std::uint32_t>(kept.words);
        word_bounds[number + 1] = static_cast<std::uint32_t>(end - words);
        keep({arrivals.record(number), {words + kept.words, end}}, number);
      }
    }
  } else {
    for (; done < size; ++done) keep({arrivals.record(number_at(done))}, number_at(done));
  }
  next_ = done < size ? number_at(done) : last;
  if (kIsChosen) unsorted_chosen_ = unsorted_chosen_->subspan(done);
  words_used_ = kept.words;
  longest_ = longest + schema_.trailer_bytes;
  kept.record_bytes += kept.records * schema_.trailer_bytes;
  left_ = kept;
}

void Stage::combine() {
  const std::unique_ptr<Combiner::Pass> pass = options_.combiner->begin();
  const std::size_t size = left_.records;
  std::array<SortedRecord, kRecordsPerBatch> batch;
  std::size_t kept = 0;
  for (std::size_t first = 0; first < size; first += batch.size()) {
    const std::size_t count = std::min(batch.size(), size - first);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view record = arrivals_.record(item_number(items_[first + i]));
      batch[i] = {record.data(), record.size() + schema_.trailer_bytes, codes_[first + i]};
    }
    std::span<SortedRecord> records(batch.data(), count);
    std::span<const SortedRecord> survivors = pass->combine(records);
    for (std::size_t place = first; place < first + count; ++place) {
      const std::size_t number = item_number(items_[place]);
      if (survivors.empty() || survivors.front().data != arrivals_.record(number).data()) {
        left_ = left_ - usage_of(number);
        continue;
      }
      survivors = survivors.subspan(1);
      items_[kept] = items_[place];
      codes_[kept++] = codes_[place];
    }
  }
}

Usage Stage::earliest() const {
  std::size_t number = SIZE_MAX;
  for (std::size_t i = 0; i < left_.records; ++i) {
    number = std::min(number, item_number(items_[taken_ + i]));
  }
  return usage_of(number);
}

Stage::Part Stage::take(const Room& room, std::size_t longest_bytes) {
  Part part{taken_, left_};
  if (!room.holds(left_) || longest_ > longest_bytes) {
    const std::span<SortItem> items(items_ + taken_, left_.records);
    SortItem* const is_left = scratch_;
    std::fill(is_left + first_, is_left + next_, 0);
    for (const SortItem item : items) is_left[item_number(item)] = 1;

    part.usage = {};
    std::size_t cut = first_;
    for (; cut < next_; ++cut) {
      if (is_left[cut] == 0) continue;
      const Usage one = usage_of(cut);
      const bool fits = room.holds(part.usage + one) && one.record_bytes <= longest_bytes;
      if (!fits && part.usage.records > 0) break;
      part.usage = part.usage + one;
    }
    const auto ends =
        std::partition_copy(items.begin(), items.end(), scratch_, scratch_ + part.usage.records,
                            [&](SortItem item) { return item_number(item) < cut; });
    std::copy(scratch_, ends.second, items.begin());
    recode(taken_, taken_ + part.usage.records);
    recode(taken_ + part.usage.records, taken_ + items.size());
  }
  taken_ += part.usage.records;
  left_ = left_ - part.usage;
  return part;
}

void Stage::recode(std::size_t begin, std::size_t end) {
  const Order& order = schema_.order;
  for (std::size_t place = begin + 1; place < end; ++place) {
    const Keyed keyed = arrivals_.keyed(item_number(items_[place]));
    codes_[place] = order.compare(arrivals_.keyed(item_number(items_[place - 1])), keyed).code();
  }
}

void Stage::write(const Part& part, const Reservation& reservation) const {
  schema_.order.specialize(
      [&]<typename Keys>(Keys) { gather<Keys::kMayHaveColumns>(part, reservation); });
}

template <bool kHasColumns>
void Stage::gather(const Part& part, Reservation reservation) const {
  constexpr std::size_t kPrefetchDistance = 12;
  const Arrivals arrivals = arrivals_;
  const SortItem* const items = items_ + part.begin;
  const Code* const codes = codes_ + part.begin;
  const std::size_t size = part.usage.records;
  const std::size_t trailer_bytes = schema_.trailer_bytes;
  char* record_end = reservation.records;
  Word* words_end = reservation.words;
  for (std::size_t i = 0; i < size; ++i) {
    const auto number_ahead = [&](std::size_t distance) {
      return item_number(items[std::min(i + distance, size - 1)]);
    };
    prefetch(arrivals.bounds + number_ahead(2 * kPrefetchDistance));
    const char* const later = arrivals.bytes + arrivals.bounds[number_ahead(kPrefetchDistance)];
    prefetch(later);
    prefetch(later, 64);
    if (kHasColumns) {
      prefetch(arrivals.word_bounds + number_ahead(2 * kPrefetchDistance));
      const Word* const later_words =
          arrivals.words + arrivals.word_bounds[number_ahead(kPrefetchDistance)];
      prefetch(later_words);
      prefetch(later_words, 3 * sizeof(Word));
    }

    const std::size_t number = item_number(items[i]);
    const Keyed keyed = kHasColumns ? arrivals.keyed(number) : Keyed{arrivals.record(number)};
    copy_with_slack(record_end, keyed.record.data(), keyed.record.size() + trailer_bytes);
    record_end += keyed.record.size() + trailer_bytes;
    if (kHasColumns) {
      // Like the record, in whole steps, except where that would reach the first records.
      const std::string_view words(reinterpret_cast<const char*>(keyed.words.data()),
                                   keyed.words.size_bytes());
      char* const to = reinterpret_cast<char*>(words_end);
      words_end += keyed.words.size();
      if (to + words.size() + kSlackBytes <= reservation.records) {
        copy_with_slack(to, words.data(), words.size());
      } else {
        words.copy(to, words.size());
      }
    }
    reservation.entries[i] = {codes[i],
                              static_cast<std::uint32_t>(record_end - reservation.records),
                              static_cast<std::uint32_t>(words_end - reservation.words)};
  }
}

std::string_view Stage::take_alone() {
  const std::string_view record =
      arrivals_.record(item_number(items_[take({.records = 1}, 0).begin]));
  return {record.data(), record.size() + schema_.trailer_bytes};
}

}  // namespace spillway
