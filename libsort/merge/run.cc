#include "libsort/merge/run.h"

#include "libsort/merge/run_reader.h"

namespace spillway {

Run::Run(const Schema& schema, const RunFormat& format, std::vector<Segment> segments)
    : schema_(schema), format_(format), segments_(std::move(segments)) {
  for (const Segment& segment : segments_) {
    extent_ += segment.extent;
    longest_record_bytes_ =
        std::max<std::size_t>(longest_record_bytes_, segment.longest_record_bytes);
  }
}

std::uint64_t Run::stored_bytes() const {
  std::uint64_t bytes = 0;
  for (const Segment& segment : segments_) bytes += segment.end_offset - segment.offset;
  return bytes;
}

void Run::release() {
  for (const Segment& segment : segments_) {
    segment.file->release(segment.offset, segment.end_offset - segment.offset, segment.freed_bytes);
  }
  segments_.clear();
}

std::size_t Run::source_bytes() const {
  const std::size_t buffers = format_.io_depth + (format_.codec_id != 0 ? 1 : 0);
  // A window holds two long records at once, if the run has two.
  const std::size_t long_bytes = std::min(longest_record_bytes_, (extent_.bytes + 1) / 2);
  return buffers * (format_.block_bytes + 4 * kKiB) + 8 * kKiB +
         Window::memory_bytes(schema_.order, long_bytes);
}

void Run::sample(Workspace& workspace, Sampler& sampler) const {
  Pages buffer;
  std::uint64_t position = 0;
  for (const Segment& segment : segments_) {
    if (sampler.until_next >= segment.extent.weight()) {
      sampler.until_next -= segment.extent.weight();
      position += segment.blocks;
      continue;
    }
    read_index(segment, *workspace.queue, buffer, [&](const BlockInfo& block) {
      for (; sampler.until_next < block.extent.weight(); sampler.until_next += sampler.stride) {
        sampler.take(block.first_key, position);
      }
      sampler.until_next -= block.extent.weight();
      ++position;
      return true;
    });
  }
}

std::unique_ptr<Source> Run::open(Workspace& workspace, std::size_t number) const {
  return std::make_unique<RunReader>(schema_, format_, segments_, workspace, number);
}

}  // namespace spillway
