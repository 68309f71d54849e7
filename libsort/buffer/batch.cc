#include "libsort/buffer/batch.h"

namespace spillway {

void BatchBuffer::clear() {
  if (large_.size() > 256 * kKiB) {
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
  for (encoded_ = 0; encoded_ < batch.size; ++encoded_) {
    if (used + most_words > words_.size()) words_.resize(used + used / 4 + most_words);
    const std::string_view record = schema.without_trailer(batch.record(batch.entries + encoded_));
    used = schema.order.encode(record, words_.data() + used) - words_.data();
    entries_[encoded_ + 1].words_end = static_cast<std::uint32_t>(used);
  }
}

Batch BatchBuffer::seal(const Schema& schema, std::optional<Keyed>& greatest) {
  const Order& order = schema.order;
  if (order.has_columns()) encode(schema);
  const Batch batch{entries_.data() + 1, size(), records_, words_.data()};
  first_disorder_.reset();
  if (batch.size == 0) return batch;

  Entry* entry = entries_.data() + 1;
  if (!greatest) {
    greatest = batch.keyed(entry, schema);
    entry++->code = order.code(*greatest, 0);
  }
  Keyed before = *greatest;
  for (; entry != batch.end(); ++entry) {
    const Keyed keyed = batch.keyed(entry, schema);
    const Order::Difference difference = order.compare(before, keyed);
    entry->code = difference.sign < 0 ? order.code(keyed, difference.index) : kSameKey;
    if (difference.sign <= 0) [[likely]] {
      before = keyed;
    } else if (!first_disorder_) {
      first_disorder_ = entry - batch.entries;
    }
  }
  greatest = before;
  return batch;
}

std::size_t Window::fixed_bytes(const Order& order, std::size_t longest_record_bytes) {
  return 2 * longest_record_bytes + 3 * order.max_encoded_words() * sizeof(Word) + kKiB;
}

// Two buffers, each with its entries, and with words that take up to three times their bytes.
std::size_t Window::units(const Order& order) {
  return 2 * (2 + 3 * order.max_encoded_words() / kMaxColumnWords);
}

BatchBuffer& Window::begin() {
  buffers_[next_].clear();
  return buffers_[next_];
}

Batch Window::seal() {
  const char* const before = greatest_ ? greatest_->record.data() : nullptr;
  const Batch batch = buffers_[next_].seal(schema_, greatest_);
  if (greatest_ && greatest_->record.data() != before) next_ ^= 1;
  return batch;
}

}  // namespace spillway
