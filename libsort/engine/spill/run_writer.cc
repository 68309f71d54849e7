#include "libsort/engine/spill/run_writer.h"
#include "libsort/engine/spill/integer_block.h"

#include <utility>

namespace spillway {
namespace {

constexpr std::size_t kMaxSegmentBlocks = 512;

}  // namespace

RunWriter::RunWriter(const Schema& schema, SpillStore& store, Workspace& workspace)
    : schema_(schema),
      store_(store),
      workspace_(workspace),
      words_(schema.order.max_encoded_words()) {}

void RunWriter::stagger(std::uint64_t number) {
  shortening_bytes_ = spread(number, store_.block_bytes() / kDirectAlignment) * kDirectAlignment;
}

char* RunWriter::payload() {
  if (!block_) block_ = store_.pool().take();
  return block_.get() + sizeof(FrameHeader);
}

void RunWriter::append(std::span<const SortedRecord> records) {
  while (!records.empty()) {
    std::size_t done = run_hot_loop([&] { return fill_block(records); });
    if (done < records.size() && !begin_block(records[done].bytes())) ++done;
    records = records.subspan(done);
  }
}

void RunWriter::append_packed(std::span<const SortedRecord> records) {
  const Packing& packing = *schema_.packing;
  const std::size_t width = packing.width();
  is_packed_ = true;
  while (!records.empty()) {
    if (static_cast<std::size_t>(limit_ - out_) < width) {
      Packing::Room room;
      open_block(schema_.without_trailer(packing.unpack(records.front().data, room)),
                 width + kIntegerBlockTailBytes);
      limit_ -= kIntegerBlockTailBytes;
      longest_ = packing.most_plain_bytes();
    }
    const std::size_t count = std::min<std::size_t>(records.size(), (limit_ - out_) / width);
    gather_packed(records.first(count), width, std::mem_fn(&SortedRecord::data), out_);
    out_ += count * width;
    info_.extent.records += count;
    records = records.subspan(count);
  }
}

// Returns how many of the records the open block had room for.
std::size_t RunWriter::fill_block(std::span<const SortedRecord> records) {
  // In byte order, a record's code tells within a word how much it shares with the one before.
  const std::size_t bytes_per_word = schema_.order.has_columns() ? 0 : kWordBytes;
  char* out = out_;
  const char* const limit = limit_;
  const char* previous = previous_.data();
  std::size_t previous_size = previous_size_;
  std::ptrdiff_t until_restart = until_restart_;
  std::size_t longest = longest_;
  Extent added;
  for (const auto [data, size, code] : records) {
    if (size + kMaxRecordOverheadBytes > static_cast<std::size_t>(limit - out)) break;
    const std::size_t known = code < kLeastCode ? 0 : code_index(code) * bytes_per_word;
    std::size_t shared = mismatch(data, previous, known, std::min(size, previous_size));
    until_restart -= static_cast<std::ptrdiff_t>(size - shared) + kRestartRecordCost;
    if (until_restart < 0) [[unlikely]] {
      until_restart = kRestartInterval + 16 * static_cast<std::ptrdiff_t>(std::exchange(shared, 0));
    }
    previous = data;
    previous_size = std::min(size, kMaxSharedBytes);

    *out++ = static_cast<char>(shared);
    std::size_t length = size - shared;
    for (; length >= 0x80; length >>= 7) *out++ = static_cast<char>(length | 0x80);
    *out++ = static_cast<char>(length);
    copy_with_slack(out, data + shared, size - shared);
    out += size - shared;
    added += {1, size};
    longest = std::max(longest, size);
  }
  if (added.records > 0) copy_with_slack(previous_.data(), previous, previous_size);
  out_ = out;
  previous_size_ = previous_size;
  until_restart_ = until_restart;
  longest_ = longest;
  info_.extent += added;
  return added.records;
}

// Returns false if the record fits no block, and has been written alone.
bool RunWriter::begin_block(std::string_view record) {
  const std::size_t capacity = store_.block_bytes() - sizeof(FrameHeader);
  const std::size_t needed = record.size() + kMaxRecordOverheadBytes;

  if (needed > capacity) {
    append_alone(record);
    return false;
  }
  open_block(schema_.without_trailer(record), needed);
  previous_size_ = 0;
  until_restart_ = kRestartInterval;
  return true;
}

void RunWriter::open_block(std::string_view first_key, std::size_t least_bytes) {
  const std::size_t capacity = store_.block_bytes() - sizeof(FrameHeader);
  end_block();
  find_room(store_.block_bytes());
  note_first_key(first_key);
  out_ = payload();
  // The page cache keeps aligned blocks in one piece, which takes it a third less time.
  if (segment_.blocks == 1) shortening_bytes_ = file_->size() % store_.block_bytes();
  limit_ = out_ + std::max(capacity - std::exchange(shortening_bytes_, 0), least_bytes);
}

void RunWriter::end_block() {
  if (out_ == nullptr) return;
  std::size_t plain_bytes = std::exchange(out_, nullptr) - payload();
  limit_ = nullptr;
  const FrameKind kind = is_packed_ ? frame_kind_of(*schema_.packing) : FrameKind::records;
  if (is_packed_)
    info_.extent.bytes = schema_.packing->plain_bytes(payload(), info_.extent.records);
  if (kind == FrameKind::integers)
    plain_bytes = narrow_integers(payload(), info_.extent.records, schema_.packing->width());
  const auto [codec_id, stored_bytes] = store_.compress(payload(), plain_bytes, workspace_);
  index_block(write_frame({.kind = kind,
                           .codec_id = codec_id,
                           .items = static_cast<std::uint32_t>(info_.extent.records),
                           .plain_bytes = static_cast<std::uint32_t>(plain_bytes),
                           .stored_bytes = stored_bytes}));
}

void RunWriter::append_alone(std::string_view record) {
  end_block();
  const std::size_t size = record.size();
  FrameHeader header{.kind = FrameKind::long_record,
                     .items = 1,
                     .plain_bytes = static_cast<std::uint32_t>(size),
                     .stored_bytes = size};
  find_room(header.frame_bytes());
  note_first_key(schema_.without_trailer(record));
  std::uint64_t offset = file_->extend(header.frame_bytes());
  header.checksum = frame_checksum(header, offset, record);
  segment_.digest += header.checksum;

  std::size_t used = 0;
  const auto flush = [&] {
    const std::size_t padded = round_up(used, kDirectAlignment);
    std::memset(block_.get() + used, 0, padded - used);
    store_.write(*file_, std::move(block_), padded, offset, workspace_);
    offset += padded;
    used = 0;
  };
  const std::string_view header_bytes(reinterpret_cast<const char*>(&header), sizeof header);
  for (std::string_view part : {header_bytes, record}) {
    while (!part.empty()) {
      if (used == store_.block_bytes()) flush();
      if (!block_) block_ = store_.pool().take();
      const std::size_t copied = part.copy(block_.get() + used, store_.block_bytes() - used);
      part.remove_prefix(copied);
      used += copied;
    }
  }
  flush();
  info_.extent = {1, size};
  longest_ = std::max(longest_, size);
  index_block(header.frame_bytes());
}

std::uint64_t RunWriter::append_mark(FrameKind kind) {
  end_block();
  end_segment();
  find_room(kDirectAlignment);
  write_frame({.kind = kind});
  return file_->size();
}

// A segment lies in one file, so there must always be room for its index too.
void RunWriter::find_room(std::uint64_t frame_bytes) {
  const std::uint64_t size = frame_bytes + store_.block_bytes();
  const std::uint64_t segment_bytes = segment_.blocks > 0 ? file_->size() - segment_.offset : 0;
  if (file_ && store_.extends_segment(*file_, segment_bytes, size)) return;
  end_segment();
  file_.reset();
  file_ = store_.lease(size);
}

void RunWriter::note_first_key(std::string_view keyed_part) {
  const Word* const end = schema_.order.encode(keyed_part, words_.data());
  info_.first_key.assign(schema_.order, {keyed_part, {std::as_const(words_).data(), end}});
}

std::uint64_t RunWriter::write_frame(FrameHeader header) {
  char* const stored = payload();
  header.version = version_of(header.kind);
  const std::uint64_t offset = file_->extend(header.frame_bytes());
  header.checksum = frame_checksum(header, offset, {stored, header.stored_bytes});
  segment_.digest += header.checksum;
  store(block_.get(), header);
  std::fill(stored + header.stored_bytes, block_.get() + header.frame_bytes(), '\0');
  store_.write(*file_, std::move(block_), header.frame_bytes(), offset, workspace_);
  return header.frame_bytes();
}

void RunWriter::index_block(std::uint64_t frame_bytes) {
  if (segment_.blocks++ == 0) segment_.offset = file_->size() - frame_bytes;
  segment_.extent += info_.extent;
  info_.frame_bytes = static_cast<std::uint32_t>(frame_bytes);
  info_.encode(index_);
  info_.extent = {};
  // A merge holds the index of one segment of each run, so that stays small beside a block.
  const std::size_t most_bytes = std::max(store_.block_bytes() / 4, kDirectAlignment);
  if (segment_.blocks == kMaxSegmentBlocks ||
      sizeof(FrameHeader) + index_.size() + BlockInfo::kMaxEncodedBytes > most_bytes) {
    end_segment();
  }
}

void RunWriter::end_segment() {
  if (segment_.blocks == 0) return;
  segment_.file = file_.get();
  segment_.is_packed = is_packed_;
  segment_.index_offset = file_->size();
  segment_.longest_record_bytes = static_cast<std::uint32_t>(std::exchange(longest_, 0));
  index_.copy(payload(), index_.size());
  write_frame({.kind = FrameKind::index,
               .items = segment_.blocks,
               .plain_bytes = static_cast<std::uint32_t>(index_.size()),
               .stored_bytes = index_.size()});
  segment_.index = store_.keep_index(*file_, index_);
  index_.clear();
  segment_.end_offset = file_->size();
  segments_.push_back(std::exchange(segment_, {}));
}

std::vector<Segment> RunWriter::finish() {
  end_block();
  end_segment();
  file_.reset();
  store_.submit();
  return std::exchange(segments_, {});
}

}  // namespace spillway
