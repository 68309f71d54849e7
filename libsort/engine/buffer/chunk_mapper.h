// Passes one member's chunks through a RecordMapper on their way to its stage.
#pragma once

#include <memory>

#include "libsort/engine/buffer/chunk_sorter.h"
#include "libsort/records/record_mapper.h"

namespace spillway {

// Members write to theirs for every record, so two must not share a cache line.
class alignas(64) ChunkMapper {
 public:
  // Borrows all but the mapper.
  ChunkMapper(std::unique_ptr<RecordMapper> mapper, ChunkSorter& sorter,
              const CollectorOptions& options, Meter& meter)
      : mapper_(std::move(mapper)), sorter_(sorter), options_(options), meter_(meter) {}

  static std::size_t memory_bytes(const CollectorOptions& options);

  // Sorts all of the producer's chunk into the ring.
  void sort(ChunkSorter::Producer& producer);

 private:
  // A mapper usually adds a key, and a chunk should still make one batch.
  static std::size_t list_bytes(const CollectorOptions& options) {
    return options.chunk_bytes / 2 * 3;
  }
  std::size_t make_room(ChunkSorter::Producer& producer);
  void sort_list(ChunkSorter::Producer& producer, bool ends_chunk);

  const std::unique_ptr<RecordMapper> mapper_;
  ChunkSorter& sorter_;
  const CollectorOptions& options_;
  Meter& meter_;
  RecordList list_;
  Mapped mapped_;  // Since the list was last sorted.
};

}  // namespace spillway
