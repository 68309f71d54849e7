#include "libsort/engine/buffer/batch.h"

#include "libsort/base/stage_time.h"
#include "libsort/keys/group_encoder.h"
#include "libsort/records/sorted_record.h"

namespace spillway {

namespace {

constexpr std::size_t kMostKeptBytes = 256 * kKiB;

}  // namespace

void BatchBuffer::keep_only_key(const Order& order, const Keyed& keyed) {
  if (large_.size() <= kMostKeptBytes) return;
  large_.discard(keyed.record.data() - large_.data() + order.compared_bytes(keyed), large_.size());
}

void BatchBuffer::clear() {
  if (large_.size() > kMostKeptBytes) {
    large_ = {};
    capacity_ = 0;
  }
  entries_.resize(1);
  entries_[0] = {};
}

void BatchBuffer::grow(std::size_t size) {
  constexpr std::size_t kMostSmallBytes = 32 * kKiB;
  const std::size_t capacity = size + std::max<std::size_t>(capacity_ / 4, 256);
  if (large_.data() == nullptr && capacity <= kMostSmallBytes) {
    small_.reserve(capacity + kSlackBytes);
    small_.resize(capacity + kSlackBytes);
    records_ = small_.data();
  } else {
    const bool moves = large_.data() == nullptr;
    large_.resize(capacity);
    if (moves) std::copy_n(small_.data(), bytes(), large_.data());
    small_ = std::vector<char>();
    records_ = large_.data();
  }
  capacity_ = capacity;
}

void BatchBuffer::adopt(Pages pages, std::size_t offset, std::size_t size) {
  large_ = std::move(pages);
  records_ = large_.data();
  capacity_ = large_.size();
  entries_ = {{.record_end = static_cast<std::uint32_t>(offset)},
              {.record_end = static_cast<std::uint32_t>(offset + size)}};
}

void BatchBuffer::encode(const Schema& schema) {
  const Batch batch{entries_.data() + 1, size(), records_};
  const std::size_t most_words = schema.order.max_encoded_words();
  std::size_t used = 0;
  const StageTime timed(SortStage::keys);
  GroupEncoder encoder(schema.order);
  for (std::size_t encoded = 0; encoded < batch.size;) {
    Entry* const entries = entries_.data() + 1 + encoded;
    const std::size_t count = encoder.encode(batch.size - encoded, [&](std::size_t i) {
      return schema.without_trailer(batch.record(entries + i));
    });
    for (std::size_t i = 0; i < count; ++i) {
      if (used + most_words > words_.size()) words_.resize(used + used / 4 + most_words);
      used = encoder.put(i, words_.data() + used) - words_.data();
      entries[i].words_end = static_cast<std::uint32_t>(used);
    }
    encoded += count;
  }
}

Batch BatchBuffer::seal(const Schema& schema, std::optional<Keyed>& greatest) {
  const Order& order = schema.order;
  if (order.has_columns()) encode(schema);
  const Batch batch{entries_.data() + 1, size(), records_, words_.data()};
  first_disorder_.reset();
  if (batch.size == 0) return batch;

  Entry* first = entries_.data() + 1;
  if (!greatest) {
    greatest = batch.keyed(first, schema);
    first++->code = order.code(*greatest, 0);
  }
  greatest = order.specialize(
      [&](auto keys) { return code_from(keys, schema.trailer_bytes, batch, first, *greatest); });
  return batch;
}

Batch BatchBuffer::seal_without_keys() {
  for (Entry& entry : entries_) entry.code = kUnknownCode;
  return {entries_.data() + 1, size(), records_, words_.data()};
}

// Returns the greatest key.
template <typename Keys>
Keyed BatchBuffer::code_from(Keys order, std::size_t trailer_bytes, Batch batch, Entry* entry,
                             Keyed before) {
  const auto keyed_at = [&](const Entry* at) {
    const std::size_t begin = at[-1].record_end;
    Keyed keyed{{batch.records + begin, at->record_end - begin - trailer_bytes}};
    if (Keys::kMayHaveColumns)
      keyed.words = {batch.words + at[-1].words_end, batch.words + at->words_end};
    return keyed;
  };
  const auto code = [&](const Keyed& greatest, std::size_t from) {
    const Difference difference = order.compare(greatest, keyed_at(entry), from);
    entry->code = difference.sign <= 0 ? difference.code() : kSameKey;
    return difference.sign <= 0;
  };
  // A run says how many bytes a record shares, and that nearly always gives its code.
  const auto code_in_turn = [&] {
    if constexpr (Keys::kMayHaveColumns) {
      return code(keyed_at(entry - 1), 0);
    } else {
      const std::size_t shared_bytes = entry->code;
      return (shared_bytes > 0 &&
              (entry->code = order.code_after(keyed_at(entry - 1), keyed_at(entry),
                                              shared_bytes)) != kCodeLimit) ||
             code(keyed_at(entry - 1), shared_bytes / kWordBytes);
    }
  };
  while (entry != batch.end()) {
    if (code(before, 0)) {
      // The usual case: each follows the one before it.
      while (++entry != batch.end() && code_in_turn()) {
      }
      before = keyed_at(entry - 1);
      if (entry == batch.end()) break;
    }
    if (!first_disorder_) first_disorder_ = entry - batch.entries;
    ++entry;
  }
  return before;
}

std::size_t Window::fixed_bytes(const Order& order, std::size_t longest_record_bytes) {
  return 2 * longest_record_bytes + 3 * order.max_encoded_words() * sizeof(Word) + kKiB;
}

// Two buffers, each with its entries, and with words that take up to three times their bytes.
std::size_t Window::units(const Order& order) {
  return 2 * (2 + 3 * order.max_encoded_words() / kMaxColumnWords);
}

BatchBuffer& Window::begin() {
  if (greatest_) buffers_[next_ ^ 1].keep_only_key(schema_.order, *greatest_);
  buffers_[next_].clear();
  return buffers_[next_];
}

Batch Window::seal() {
  const char* const before = greatest_ ? greatest_->record.data() : nullptr;
  const Batch batch = buffers_[next_].seal(schema_, greatest_);
  has_met_disorder_ |= buffers_[next_].first_disorder().has_value();
  if (greatest_ && greatest_->record.data() != before) next_ ^= 1;
  return batch;
}

}  // namespace spillway
