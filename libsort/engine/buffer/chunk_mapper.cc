#include "libsort/engine/buffer/chunk_mapper.h"

#include <utility>

namespace spillway {

ChunkMapper::ChunkMapper(std::unique_ptr<RecordMapper> mapper, ChunkSorter& sorter,
                         const CollectorOptions& options)
    : mapper_(std::move(mapper)),
      sorter_(sorter),
      options_(options),
      offsets_(options.stage.max_records) {}

std::size_t ChunkMapper::memory_bytes(const CollectorOptions& options) {
  constexpr std::size_t kMapperBytes = 128 * kKiB;
  return list_bytes(options) + 4 * sizeof(std::uint32_t) * options.stage.max_records + kMapperBytes;
}

void ChunkMapper::sort(ChunkSorter::Producer& producer, const RecordFraming& framing) {
  const Chunk& chunk = producer.chunk;
  const std::size_t most_records = options_.stage.max_records;
  const std::size_t most_bytes = list_bytes(options_);
  input_begin_ = 0;
  RecordScanner(framing).for_each(chunk.records, [&](std::string_view record) {
    const auto offset = static_cast<std::uint32_t>(record.data() - chunk.records.data());
    if (list_.size() == most_records || list_.bytes() >= most_bytes) [[unlikely]] {
      sort_list(producer, offset, false);
    }
    offsets_[list_.size()] = last_offset_ = offset;
    mapper_->map(record, chunk.position_at(offset), list_);
    ++input_records_;
    return true;
  });
  sort_list(producer, chunk.records.size(), true);
}

void ChunkMapper::sort_list(ChunkSorter::Producer& producer, std::size_t input_end,
                            bool ends_chunk) {
  std::ranges::copy(list_.bounds(), producer.stage.bounds().begin());
  const std::size_t input_bytes = input_end - std::exchange(input_begin_, input_end);
  is_sorting_ = true;
  sorter_.sort(producer, {.bytes = list_.data(),
                          .terminator_bytes = sorter_.schema().trailer_bytes,
                          .records = list_.size(),
                          .ends_chunk = ends_chunk,
                          .input = Extent{std::exchange(input_records_, 0), input_bytes},
                          .most_bytes = list_bytes(options_)});
  is_sorting_ = false;
  list_.clear();
}

}  // namespace spillway
