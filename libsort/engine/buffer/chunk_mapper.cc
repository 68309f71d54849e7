#include "libsort/engine/buffer/chunk_mapper.h"

#include <algorithm>
#include <utility>

namespace spillway {

std::size_t ChunkMapper::memory_bytes(const CollectorOptions& options) {
  const std::size_t mapper_bytes = std::min(options.chunk_bytes, 256 * kKiB) + 64 * kKiB;
  return list_bytes(options) + 2 * sizeof(std::uint32_t) * options.stage.max_records + mapper_bytes;
}

void ChunkMapper::sort(ChunkSorter::Producer& producer) {
  const Chunk& chunk = producer.chunk;
  for (std::size_t offset = 0; offset < chunk.records.size();) {
    const Mapped mapped = mapper_->map(chunk, offset, make_room(producer), list_);
    mapped_ += mapped;
    offset += mapped.input.bytes;
    while (mapper_->has_more(offset == chunk.records.size()))
      mapped_.released += mapper_->release(make_room(producer), list_);
  }
  sort_list(producer, true);
}

// Returns how many more records the list takes.
std::size_t ChunkMapper::make_room(ChunkSorter::Producer& producer) {
  const std::size_t most_records = options_.stage.max_records;
  if (list_.size() == most_records || list_.bytes() >= list_bytes(options_))
    sort_list(producer, false);
  return most_records - list_.size();
}

void ChunkMapper::sort_list(ChunkSorter::Producer& producer, bool ends_chunk) {
  const Mapped mapped = std::exchange(mapped_, {});
  meter_.skipped_records += mapped.skipped;
  meter_.combiner_input_records += mapped.absorbed;
  meter_.combiner_output_records += mapped.released;
  std::ranges::copy(list_.bounds(), producer.stage.bounds().begin());
  sorter_.sort(producer, {.bytes = list_.data(),
                          .terminator_bytes = sorter_.schema().trailer_bytes,
                          .records = list_.size(),
                          .ends_chunk = ends_chunk,
                          .input = mapped.input,
                          .most_bytes = list_bytes(options_)});
  list_.clear();
}

}  // namespace spillway
