#include "libsort/engine/spill/index_cursor.h"

namespace spillway {

IndexCursor::IndexCursor(SpillStore& store, std::span<const Segment> segments)
    : store_(store), segments_(segments) {
  request_segment();
}

void IndexCursor::request_segment() {
  read_.reset();
  if (place_.opened_segments == segments_.size()) return;
  const Segment& segment = segments_[place_.opened_segments];
  if (segment.index) return;
  read_ = std::make_unique<FrameRead>(store_, segment, segment.index_offset, segment.index_bytes());
  if (!read_->can_start()) return buffer_.reset();
  buffer_.resize(std::max(buffer_.size(), segment.index_bytes()));
  read_->is_urgent = true;
  read_->start(buffer_.data());
}

void IndexCursor::open_segment(Workspace& workspace) {
  if (!read_) request_segment();
  const Segment& segment = segments_[place_.opened_segments];
  place_.index = segment.index;
  if (!place_.index) {
    Pages& buffer = buffer_.data() != nullptr ? buffer_ : workspace.scratch;
    buffer.resize(std::max(buffer.size(), segment.index_bytes()));
    place_.index = std::make_shared<std::string>(read_->finish(buffer.data(), workspace).stored);
  }
  place_.unread = *place_.index;
  place_.unread_blocks = segment.blocks;
  place_.address.segment = &segment;
  place_.address.offset = segment.offset;
  ++place_.opened_segments;
  request_segment();
}

bool IndexCursor::next(Workspace& workspace) {
  BlockAddress& address = place_.address;
  address.position += address.frame_bytes > 0 ? 1 : 0;
  address.offset += std::exchange(address.frame_bytes, 0);
  address.before += std::exchange(address.extent, {});
  while (place_.unread_blocks == 0) {
    if (place_.opened_segments == segments_.size()) return false;
    open_segment(workspace);
  }
  --place_.unread_blocks;
  const Segment& segment = *address.segment;
  if (!place_.block.decode(place_.unread) || place_.block.frame_bytes == 0 ||
      address.offset + place_.block.frame_bytes > segment.index_offset) {
    throw damaged_run(segment.file->file(), segment.index_offset, "the index is malformed");
  }
  address.frame_bytes = place_.block.frame_bytes;
  address.extent = place_.block.extent;
  return true;
}

void verify_segment(SpillStore& store, Segment& segment, Workspace& workspace) {
  const File& file = segment.file->file();
  const auto file_bytes = static_cast<std::uint64_t>(file.status().st_size);
  if (segment.end_offset > file_bytes) throw damaged_run(file, file_bytes, "it ends early");
  Pages buffer;
  const auto checksum_at = [&](std::uint64_t offset, std::size_t size) {
    buffer.grow_to(size);
    FrameRead read(store, segment, offset, size);
    const FrameHeader header = read.finish(buffer.data(), workspace).header;
    segment.is_packed |= is_packed(header.kind);
    return header.checksum;
  };
  std::uint64_t digest = checksum_at(segment.index_offset, segment.index_bytes());
  IndexCursor cursor(store, {&segment, 1});
  while (cursor.next(workspace)) {
    digest += checksum_at(cursor.address().offset, cursor.address().frame_bytes);
  }
  if (cursor.address().offset != segment.index_offset || digest != segment.digest) {
    throw damaged_run(file, segment.offset, "it is not the run that was saved there");
  }
}

}  // namespace spillway
