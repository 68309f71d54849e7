#include "libsort/engine/merge/run.h"

#include "libsort/engine/merge/packed_run_reader.h"
#include "libsort/engine/merge/run_reader.h"

namespace spillway {

Run::Run(const Schema& schema, SpillStore& store, std::vector<Segment> segments)
    : schema_(schema), store_(store), segments_(std::move(segments)) {
  for (const Segment& segment : segments_) {
    shape_.extent += segment.extent;
    shape_.blocks += segment.blocks;
    shape_.is_packed = segment.is_packed;
    if (segment.is_packed && schema.packing == nullptr)
      throw damaged_run(segment.file->file(), segment.offset, "the run is not one of this sort's");
    shape_.longest_record_bytes =
        std::max<std::size_t>(shape_.longest_record_bytes, segment.longest_record_bytes);
    shape_.largest_index_bytes = std::max(shape_.largest_index_bytes, segment.index_bytes());
    stored_bytes_ += segment.end_offset - segment.offset;
  }
  if (!segments_.empty()) freed_to_ = {segments_.data(), segments_[0].offset};
}

// A hole costs a system call, so blocks go in steps that are small beside the run. In a direct file
// it also waits for all reads in flight, and the steps are longer.
void Run::free_before(const Place& place) const noexcept {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (is_kept_ || !lock || place.segment < freed_to_.segment) return;
  std::uint64_t bytes = place.offset - place.segment->offset;
  for (const Segment* at = freed_to_.segment; at != place.segment; ++at) {
    bytes += at->end_offset - at->offset;
  }
  const std::uint64_t step_bytes =
      place.segment->file->is_direct()
          ? std::clamp<std::uint64_t>(stored_bytes_ / 8, 256 * kKiB, 256 * kMiB)
          : std::clamp<std::uint64_t>(stored_bytes_ / 32, 64 * kKiB, 16 * kMiB);
  if (bytes >= freed_to_.offset - freed_to_.segment->offset + step_bytes) free_to(place);
}

void Run::free_to(const Place& place) const noexcept {
  for (auto& [segment, offset] = freed_to_;; offset = (++segment)->offset) {
    const std::uint64_t end = segment == place.segment ? place.offset : segment->end_offset;
    if (end > offset) segment->file->release(offset, end - offset);
    offset = end;
    if (segment == place.segment) return;
  }
}

RunPart Run::part_from(const KeyPrefix& key, Workspace& workspace) const {
  RunPart part;
  for (IndexCursor index(store_, segments_); index.next(workspace);) {
    const bool starts_earlier = index.first_key().words < key.words;
    if (starts_earlier && index.address().extent.records == 1) {
      part = {};
    } else if (starts_earlier || !part.rest) {
      part = {.before = index.address().before,
              .starts_earlier = starts_earlier,
              .rest = std::make_unique<IndexCursor>(index.fork()),
              .rest_blocks = blocks() - index.address().position};
    }
    if (!starts_earlier) break;
  }
  return part;
}

void Run::release() {
  if (segments_.empty()) return;
  store_.settle();
  free_to({&segments_.back(), segments_.back().end_offset});
  segments_.clear();
}

std::unique_ptr<Source> Run::open(Workspace& workspace, const SourceOptions& options) const {
  if (is_packed()) return std::make_unique<PackedRunReader>(*this, workspace, options);
  return std::make_unique<RunReader>(*this, workspace, options);
}

}  // namespace spillway
