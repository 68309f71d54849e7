#include "libsort/spill/run_writer.h"

#include <utility>

namespace spillway {
namespace {

// Bounds the list that a reader keeps.
constexpr std::size_t kMaxSegmentBlocks = 512;

std::size_t buffer_bytes(const RunFormat& format, const BlockCodec* codec) {
  return codec
             ? sizeof(FrameHeader) + codec->max_stored_bytes(format.block_bytes) + kDirectAlignment
             : format.block_bytes;
}

}  // namespace

RunWriter::RunWriter(const Schema& schema, const RunFormat& format, Workspace& workspace,
                     TempFile::Lease file)
    : schema_(schema),
      format_(format),
      codec_(workspace.codec.get()),
      file_(std::move(file)),
      words_(schema.order.max_encoded_words()),
      plain_(workspace.allocator),
      writes_(*workspace.queue, buffer_bytes(format, codec_), format.io_depth,
              workspace.allocator) {
  if (codec_) plain_.resize(format_.block_bytes);
}

std::size_t RunWriter::memory_bytes(const RunFormat& format) {
  return (format.io_depth + (format.codec_id != 0 ? 2 : 1)) * (format.block_bytes + 4 * kKiB);
}

// Returns false if the record fits no block, and has been written alone.
bool RunWriter::begin_block(std::string_view record) {
  const std::size_t capacity = format_.block_bytes - sizeof(FrameHeader);
  const std::string_view keyed_part = schema_.without_trailer(record);
  if (record.size() + kMaxRecordOverheadBytes > capacity) {
    append_alone(keyed_part, record.substr(keyed_part.size()));
    return false;
  }
  end_block();
  find_room(format_.block_bytes);
  note_first_key(keyed_part);
  begin_ = out_ = codec_ ? plain_.data() : payload();
  limit_ = begin_ + capacity;
  previous_size_ = 0;
  return true;
}

void RunWriter::end_block() {
  if (begin_ == nullptr) return;
  const std::string_view plain(begin_, out_);
  begin_ = out_ = limit_ = nullptr;
  FrameHeader header{.items = static_cast<std::uint32_t>(block_.extent.records),
                     .plain_bytes = static_cast<std::uint32_t>(plain.size()),
                     .stored_bytes = plain.size()};
  if (codec_) {
    const std::size_t stored_bytes =
        codec_->compress(plain, {payload(), codec_->max_stored_bytes(plain.size())});
    if (stored_bytes < plain.size()) {
      header.codec_id = format_.codec_id;
      header.stored_bytes = stored_bytes;
    } else {
      plain.copy(payload(), plain.size());
    }
  }
  index_block(write_frame(header));
}

void RunWriter::append_alone(std::string_view keyed_part, std::string_view trailer) {
  end_block();
  note_first_key(keyed_part);
  const std::size_t size = keyed_part.size() + trailer.size();
  FrameHeader header{.kind = FrameKind::long_record,
                     .items = 1,
                     .plain_bytes = static_cast<std::uint32_t>(size),
                     .stored_bytes = size};
  find_room(header.frame_bytes());
  std::uint64_t offset = file_->extend(header.frame_bytes());
  header.checksum = frame_checksum(header, offset, keyed_part, trailer);
  segment_.digest += header.checksum;

  std::size_t used = 0;
  const auto flush = [&] {
    const std::size_t padded = round_up(used, kDirectAlignment);
    std::memset(writes_.buffer() + used, 0, padded - used);
    writes_.write(file_->file(), padded, offset);
    offset += padded;
    used = 0;
  };
  const std::string_view header_bytes(reinterpret_cast<const char*>(&header), sizeof header);
  for (std::string_view part : {header_bytes, keyed_part, trailer}) {
    while (!part.empty()) {
      if (used == format_.block_bytes) flush();
      const std::size_t copied = part.copy(writes_.buffer() + used, format_.block_bytes - used);
      part.remove_prefix(copied);
      used += copied;
    }
  }
  flush();
  block_.extent = {1, size};
  longest_ = std::max(longest_, size);
  index_block(header.frame_bytes());
}

void RunWriter::append_mark(FrameKind kind) {
  end_block();
  end_segment();
  write_frame({.kind = kind});
}

// A segment lies in one file, so there must always be room for its index too.
void RunWriter::find_room(std::uint64_t frame_bytes) {
  TempFile::Lease other = file_->find_room(frame_bytes + format_.block_bytes);
  if (!other) return;
  end_segment();
  writes_.drain();
  file_ = std::move(other);
}

void RunWriter::note_first_key(std::string_view keyed_part) {
  const Word* const end = schema_.order.encode(keyed_part, words_.data());
  block_.first_key.assign(schema_.order, {keyed_part, {std::as_const(words_).data(), end}});
}

std::uint64_t RunWriter::write_frame(FrameHeader header) {
  const std::uint64_t offset = file_->extend(header.frame_bytes());
  header.checksum = frame_checksum(header, offset, {payload(), header.stored_bytes});
  segment_.digest += header.checksum;
  store(writes_.buffer(), header);
  std::fill(payload() + header.stored_bytes, writes_.buffer() + header.frame_bytes(), '\0');
  writes_.write(file_->file(), header.frame_bytes(), offset);
  return header.frame_bytes();
}

void RunWriter::index_block(std::uint64_t frame_bytes) {
  if (segment_.blocks++ == 0) segment_.offset = file_->size() - frame_bytes;
  segment_.extent += block_.extent;
  block_.frame_bytes = static_cast<std::uint32_t>(frame_bytes);
  block_.encode(index_);
  block_.extent = {};
  if (segment_.blocks == kMaxSegmentBlocks ||
      sizeof(FrameHeader) + index_.size() + BlockInfo::kMaxEncodedBytes > format_.block_bytes) {
    end_segment();
  }
}

void RunWriter::end_segment() {
  if (segment_.blocks == 0) return;
  segment_.file = file_.get();
  segment_.index_offset = file_->size();
  segment_.longest_record_bytes = static_cast<std::uint32_t>(std::exchange(longest_, 0));
  index_.copy(payload(), index_.size());
  write_frame({.kind = FrameKind::index,
               .items = segment_.blocks,
               .plain_bytes = static_cast<std::uint32_t>(index_.size()),
               .stored_bytes = index_.size()});
  index_.clear();
  segment_.end_offset = file_->size();
  segments_.push_back(std::exchange(segment_, {}));
}

std::vector<Segment> RunWriter::finish() {
  end_block();
  end_segment();
  writes_.drain();
  return std::exchange(segments_, {});
}

}  // namespace spillway
