#include "libsort/merge/run_reader.h"

#include <atomic>
#include <utility>

#include <spillway/error.h>

namespace spillway {
namespace {

// Reads a frame into a buffer that is large enough, checks it and returns its payload.
std::pair<FrameHeader, std::string_view> finish_read(Transfer& transfer, const Pages& buffer,
                                                     const TempFile& file, std::uint64_t offset) {
  const std::size_t size = transfer.wait();
  file.count_read(size);
  const FrameHeader header = verify_frame({buffer.data(), size}, file.file(), offset);
  return {header, {buffer.data() + sizeof header, header.stored_bytes}};
}

}  // namespace

void read_index(const Segment& segment, IoQueue& queue, Pages& buffer,
                const std::function<bool(const BlockInfo&)>& visit) {
  const std::size_t frame_bytes = segment.end_offset - segment.index_offset;
  buffer.grow_to(frame_bytes);
  Transfer transfer(queue);
  transfer.start_read(segment.file->file(), {buffer.data(), frame_bytes}, segment.index_offset);
  std::string_view index =
      finish_read(transfer, buffer, *segment.file, segment.index_offset).second;
  BlockInfo block;
  for (std::size_t i = 0; i < segment.blocks; ++i) {
    if (!block.decode(index)) {
      throw damaged_run(segment.file->file(), segment.index_offset, "the index is malformed");
    }
    if (!visit(block)) return;
  }
}

void verify_segment(const Segment& segment, IoQueue& queue, Pages& buffer) {
  const File& file = segment.file->file();
  const auto file_bytes = static_cast<std::uint64_t>(file.status().st_size);
  if (segment.end_offset > file_bytes) throw damaged_run(file, file_bytes, "it ends early");
  std::vector<std::uint64_t> starts = {segment.offset};
  read_index(segment, queue, buffer, [&](const BlockInfo& block) {
    starts.push_back(starts.back() + block.frame_bytes);
    return true;
  });
  const bool is_same = starts.back() == segment.index_offset;
  starts.push_back(segment.end_offset);
  std::uint64_t digest = 0;
  for (std::size_t i = 0; is_same && i + 1 < starts.size(); ++i) {
    buffer.grow_to(starts[i + 1] - starts[i]);
    Transfer transfer(queue);
    transfer.start_read(file, {buffer.data(), starts[i + 1] - starts[i]}, starts[i]);
    digest += finish_read(transfer, buffer, *segment.file, starts[i]).first.checksum;
  }
  if (!is_same || digest != segment.digest) {
    throw damaged_run(file, segment.offset, "it is not the run that was saved there");
  }
}

RunReader::RunReader(const Schema& schema, const RunFormat& format,
                     std::span<const Segment> segments, Workspace& workspace, std::size_t number)
    : schema_(schema),
      format_(format),
      segments_(segments),
      workspace_(workspace),
      number_(number),
      window_(schema),
      plain_(workspace.allocator) {
  for (unsigned i = 0; i < format_.io_depth; ++i) slots_.emplace_back(workspace_);
  // A hole costs a system call, so blocks go in steps that are small beside the run.
  std::uint64_t stored_bytes = 0;
  for (const Segment& segment : segments_) stored_bytes += segment.end_offset - segment.offset;
  freeing_step_bytes_ = std::clamp<std::uint64_t>(stored_bytes / 32, 64 * kKiB, 16 * kMiB);
}

bool RunReader::precedes(const BlockInfo& block, std::uint64_t position, const Cut& cut) const {
  const auto order = cut.key.words <=> block.first_key.words;
  return cut.follows(three_way(std::is_gt(order), std::is_lt(order)), number_, position);
}

std::size_t RunReader::count_before(const Cut& cut, const Batch& batch) const {
  const std::uint64_t position = first_position_ + opened_ - 1;
  return spillway::count_before(cut, batch, schema_, number_,
                                [&](std::size_t) { return position; });
}

Extent RunReader::seek(const KeyRange& range) {
  if (segments_.empty()) return {};
  for (Slot& slot : slots_) slot.transfer.settle();
  window_.reset();
  upper_ = range.upper;
  open_segment_ = nullptr;
  is_first_block_ = true;
  unread_records_ = 0;
  found_by_seek_ = {};
  if (range.lower == nullptr) return list_blocks(nullptr);

  find_segment(*range.lower);
  Extent before = list_blocks(range.lower);
  while (found_by_seek_.size == 0) {
    const Batch batch = next();
    if (batch.size == 0) break;
    const std::size_t skipped = count_before(*range.lower, batch);
    before += batch.slice(0, skipped).extent();
    found_by_seek_ = batch.slice(skipped, batch.size);
  }
  return before;
}

// The last range ended in a segment that starts before its upper cut, so this never goes back.
void RunReader::find_segment(const Cut& lower) {
  for (Place next = place_; next.segment + 1 < segments_.size();) {
    next.advance(segments_);
    bool starts_before = false;
    read_index(segments_[next.segment], *workspace_.queue, slots_[0].buffer,
               [&](const BlockInfo& block) {
                 starts_before = precedes(block, next.blocks_before, lower);
                 return false;
               });
    if (!starts_before) return;
    place_ = next;
  }
}

// Returns how much of the run precedes the first block listed.
Extent RunReader::list_blocks(const Cut* lower) {
  blocks_.clear();
  opened_ = requested_ = 0;
  first_position_ = place_.blocks_before;
  range_ends_here_ = place_.segment + 1 == segments_.size();
  const Segment& segment = segments_[place_.segment];
  Extent before = place_.before;
  Extent seen = before;
  std::uint64_t offset = segment.offset;
  std::uint64_t position = place_.blocks_before;
  read_index(segment, *workspace_.queue, slots_[0].buffer, [&](const BlockInfo& block) {
    if (upper_ && !precedes(block, position, *upper_)) {
      range_ends_here_ = true;
      return false;
    }
    if (lower && precedes(block, position, *lower)) {
      blocks_.clear();
      first_position_ = position;
      before = seen;
    }
    blocks_.push_back({offset, block.frame_bytes});
    offset += block.frame_bytes;
    seen += block.extent;
    ++position;
    return true;
  });
  return before;
}

Batch RunReader::next() {
  if (found_by_seek_.size > 0) return std::exchange(found_by_seek_, {});
  if (unread_records_ == 0 && !open_next_block()) {
    free_passed();
    return {};
  }
  const Batch batch = decode();
  if (upper_ == nullptr || opened_ < blocks_.size()) return batch;
  const std::size_t size = count_before(*upper_, batch);
  if (size < batch.size) {
    unread_records_ = 0;
    range_ends_here_ = true;
    free_passed();
  }
  return batch.slice(0, size);
}

bool RunReader::open_next_block() {
  if (opened_ == blocks_.size()) {
    if (range_ends_here_ || segments_.empty()) return false;
    const Place last = place_;
    place_.advance(segments_);
    list_blocks(nullptr);
    if (blocks_.empty()) {
      place_ = last;
      return false;
    }
  }
  if (open_segment_) pass(*open_segment_, open_);
  open_segment_ = std::exchange(is_first_block_, false) ? nullptr : &segments_[place_.segment];
  open_ = blocks_[opened_];
  read_ahead();
  open_block(open_, slots_[opened_++ % slots_.size()]);
  return true;
}

// A long record is not read until its turn, so that only one is in memory.
void RunReader::read_ahead() {
  const File& file = segments_[place_.segment].file->file();
  for (; requested_ < std::min(blocks_.size(), opened_ + slots_.size()); ++requested_) {
    const Block& block = blocks_[requested_];
    if (block.frame_bytes > format_.block_bytes && requested_ > opened_) return;
    Slot& slot = slots_[requested_ % slots_.size()];
    if (block.frame_bytes > format_.block_bytes) window_.begin();
    slot.buffer.resize(std::max<std::size_t>(block.frame_bytes, format_.block_bytes));
    slot.transfer.start_read(file, {slot.buffer.data(), block.frame_bytes}, block.offset);
  }
}

void RunReader::open_block(const Block& block, Slot& slot) {
  const TempFile& file = *segments_[place_.segment].file;
  const auto [header, stored] = finish_read(slot.transfer, slot.buffer, file, block.offset);
  unread_ = stored;
  unread_records_ = header.items;
  previous_size_ = 0;
  if (header.kind == FrameKind::long_record) {
    long_record_ = std::move(slot.buffer);
  } else if (header.codec_id != 0) {
    if (header.codec_id != format_.codec_id || header.plain_bytes > format_.block_bytes) {
      throw damaged_run(file.file(), block.offset, "the block is not one of this sort's");
    }
    plain_.resize(format_.block_bytes);
    workspace_.codec->decompress(stored, {plain_.data(), header.plain_bytes});
    unread_ = {plain_.data(), header.plain_bytes};
  }
}

Batch RunReader::decode() {
  BatchBuffer& buffer = window_.begin();
  if (long_record_.data() != nullptr) {
    buffer.adopt(std::move(long_record_), sizeof(FrameHeader), unread_.size());
    unread_records_ = 0;
    return window_.seal();
  }

  const char* in = unread_.begin();
  const char* const end = unread_.end();
  std::size_t records = unread_records_;
  std::size_t size = previous_size_;
  char* out = nullptr;
  for (; records > 0 && !Window::full(buffer); --records) {
    CodedRecord coded;
    if (!coded.decode(in, end, size) || coded.size() < schema_.trailer_bytes) [[unlikely]] {
      throw damaged_run(segments_[place_.segment].file->file(), open_.offset,
                        "a record is malformed");
    }
    const bool is_first = out == nullptr;
    out = buffer.append(coded.size());
    copy_with_slack(out, is_first ? previous_.data() : out - size, coded.shared_bytes);
    copy_with_slack(out + coded.shared_bytes, coded.rest.data(), coded.rest.size());
    size = coded.size();
  }
  previous_size_ = std::min(size, kMaxSharedBytes);
  if (out != nullptr) copy_with_slack(previous_.data(), out, previous_size_);
  unread_ = {in, end};
  unread_records_ = records;
  return window_.seal();
}

void RunReader::pass(const Segment& segment, const Block& block) {
  if (&segment != passed_segment_ || passed_.offset + passed_.frame_bytes != block.offset) {
    free_passed();
    passed_segment_ = &segment;
    passed_.offset = block.offset;
  }
  passed_.frame_bytes += block.frame_bytes;
  if (passed_.frame_bytes >= freeing_step_bytes_) free_passed();
}

void RunReader::free_passed() {
  const Block passed = std::exchange(passed_, {});
  if (passed.frame_bytes > 0 && passed_segment_->file->release(passed.offset, passed.frame_bytes)) {
    std::atomic_ref(passed_segment_->freed_bytes) += passed.frame_bytes;
  }
}

}  // namespace spillway
