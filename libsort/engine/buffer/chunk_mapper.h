// Passes one member's chunks through a RecordMapper on their way to its stage.
#pragma once

#include "libsort/engine/buffer/chunk_sorter.h"
#include "libsort/records/record_mapper.h"

namespace spillway {

// Members write to theirs for every record, so two must not share a cache line.
class alignas(64) ChunkMapper {
 public:
  // Borrows `sorter` and `options`.
  ChunkMapper(std::unique_ptr<RecordMapper> mapper, ChunkSorter& sorter,
              const CollectorOptions& options);

  static std::size_t memory_bytes(const CollectorOptions& options);

  // Sorts all of the producer's chunk into the ring.
  void sort(ChunkSorter::Producer& producer, const RecordFraming& framing);
  // After sort() has thrown: where in the chunk the record is that was at fault.
  [[nodiscard]] std::size_t failed_offset(const ChunkSorter::Producer& producer) const {
    return is_sorting_ ? offsets_[producer.stage.failed_at()] : last_offset_;
  }

 private:
  // A mapper usually adds a key, and a chunk should still make one batch.
  static std::size_t list_bytes(const CollectorOptions& options) {
    return options.chunk_bytes / 2 * 3;
  }
  void sort_list(ChunkSorter::Producer& producer, std::size_t input_end, bool ends_chunk);

  const std::unique_ptr<RecordMapper> mapper_;
  ChunkSorter& sorter_;
  const CollectorOptions& options_;
  RecordList list_;
  std::vector<std::uint32_t> offsets_;  // In the chunk, of what each of the list was made from.
  std::size_t input_begin_ = 0;         // Of what has gone into the list.
  std::size_t input_records_ = 0;
  std::uint32_t last_offset_ = 0;
  bool is_sorting_ = false;
};

}  // namespace spillway
