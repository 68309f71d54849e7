#include "libsort/engine/buffer/held_batch.h"

namespace spillway {
namespace {

std::size_t word_bytes(const Batch& batch) {
  return batch.size == 0 ? 0
                         : (batch.end()[-1].words_end - batch.entries[-1].words_end) * sizeof(Word);
}

std::size_t in_pages(std::size_t bytes) {
  return bytes == 0 ? 0 : round_up(bytes + kSlackBytes, 4 * kKiB);
}

}  // namespace

std::size_t HeldBatch::memory_bytes(const Batch& more) const {
  return in_pages((size_ + more.size) * sizeof(Entry)) +
         in_pages(last_.record_end + more.extent().bytes) +
         in_pages(last_.words_end * sizeof(Word) + word_bytes(more));
}

void HeldBatch::append(const Batch& more) {
  if (more.size == 0) return;
  const Entry start = more.entries[-1];
  const Entry before = last_;
  records_.grow_to(before.record_end + more.extent().bytes);
  std::memcpy(records_.data() + before.record_end, more.records + start.record_end,
              more.extent().bytes);
  if (word_bytes(more) > 0) {
    words_.grow_to(before.words_end * sizeof(Word) + word_bytes(more));
    std::memcpy(words_.as<Word>() + before.words_end, more.words + start.words_end,
                word_bytes(more));
  }
  entries_.grow_to((1 + size_ + more.size) * sizeof(Entry));
  Entry* out = entries_.as<Entry>() + 1 + size_;
  for (const Entry* entry = more.entries; entry != more.end(); ++entry) {
    *out++ = {entry->code, entry->record_end - start.record_end + before.record_end,
              entry->words_end - start.words_end + before.words_end};
  }
  last_ = out[-1];
  size_ += more.size;
}

}  // namespace spillway
