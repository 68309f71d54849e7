// One large batch that is put together from the small ones of a sorted stream.
#pragma once

#include "libsort/engine/buffer/batch.h"

namespace spillway {

class HeldBatch {
 public:
  // The memory that it would take with `more`. Offsets limit it to kMaxRecordBytes.
  [[nodiscard]] std::size_t memory_bytes(const Batch& more = {}) const;

  // The first code of `more` must be against the last record held.
  void append(const Batch& more);

  // Keeps its memory.
  void clear() {
    size_ = 0;
    last_ = {};
  }

  [[nodiscard]] Batch batch() const {
    if (size_ == 0) return {};
    return {entries_.as<Entry>() + 1, size_, records_.data(), words_.as<Word>()};
  }

 private:
  Pages entries_;
  Pages records_;
  Pages words_;
  std::size_t size_ = 0;
  Entry last_;
};

}  // namespace spillway
