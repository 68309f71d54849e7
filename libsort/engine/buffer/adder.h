// One thread's way of adding records one by one. It gathers them in a chunk, without a lock, and
// leaves the sorting of full chunks to the team for as long as that keeps up.
#pragma once

#include "libsort/engine/buffer/collector.h"

namespace spillway {

class alignas(64) Adder {
 public:
  // `between_chunks` is called with no work in hand and no lock held.
  Adder(Collector& collector, unsigned member, std::function<void()> between_chunks = {})
      : collector_(collector), member_(member), between_chunks_(std::move(between_chunks)) {}

  // Adds a record, whose bytes the caller then writes to the place returned. Slack follows it.
  char* add(std::size_t size) {
    if (bound_ == last_bound_ || *bound_ + size > capacity_bytes_) [[unlikely]] {
      begin_chunk(size);
    }
    const std::uint32_t begin = *bound_;
    *++bound_ = static_cast<std::uint32_t>(begin + size);
    return bytes_ + begin;
  }

  // Adds records of one size that lie back to back. They need no slack.
  void add_fixed(std::string_view records, std::size_t record_bytes);

  // The places of records that have been added and not yet written. Record i goes from
  // bytes + bounds[i] to bytes + bounds[i + 1].
  struct Places {
    char* bytes = nullptr;
    const std::uint32_t* bounds = nullptr;
    std::size_t count = 0;
  };
  // Adds records of the first of these sizes, as many as the chunk in hand has room for. If that is
  // none, the chunk must be flushed.
  Places reserve(std::span<const std::uint64_t> sizes);
  // Hands over the chunk, with some of it left to write.
  void flush_unwritten(std::shared_ptr<LateWrite> write) {
    chunk_->late_write = std::move(write);
    flush();
  }

  // Hands over the records that it has gathered.
  void flush();
  // Does so if the last was long, so that an idle adder holds no more than a chunk.
  void flush_if_long() {
    if (is_long_) [[unlikely]] {
      flush();
      if (between_chunks_) between_chunks_();
    }
  }

 private:
  void begin_chunk(std::size_t record_bytes);

  Collector& collector_;
  const unsigned member_;
  const std::function<void()> between_chunks_;
  std::unique_ptr<AddedChunk> chunk_;
  bool is_long_ = false;
  char* bytes_ = nullptr;
  std::size_t capacity_bytes_ = 0;
  std::uint32_t* bound_ = nullptr;  // Holds where the next record begins.
  std::uint32_t* last_bound_ = nullptr;
};

// Throws Error (limit) if a record of that size is too long.
void check_record_bytes(std::size_t size);

}  // namespace spillway
