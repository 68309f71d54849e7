#include "libsort/engine/merge/run_reader.h"

#include <utility>

namespace spillway {

RunReader::RunReader(const Run& run, Workspace& workspace, const SourceOptions& options)
    : run_(run),
      schema_(run.schema()),
      workspace_(workspace),
      number_(options.number),
      long_record_(workspace.allocator),
      window_(schema_, options.window_bytes) {}

Extent RunReader::seek(const Slice& slice) {
  slice_ = &slice;
  window_.reset();
  block_ = nullptr;
  unread_records_ = 0;
  found_by_seek_ = {};
  if (slice.parts.empty()) {
    whole_run_ = std::make_unique<IndexCursor>(run_.store(), run_.segments());
    rest_ = whole_run_.get();
    unrequested_blocks_ = rest_->next(workspace_) ? run_.blocks() : 0;
    read_rest_ahead();
    return {};
  }
  const RunPart& part = slice.parts[number_];
  unopened_ = part.shared;
  rest_ = part.rest.get();
  unrequested_blocks_ = part.rest_blocks;
  Extent before = part.before;
  return part.starts_earlier ? before += skip_to(*slice.lower) : before;
}

// Returns how much of the first block lies before the cut.
Extent RunReader::skip_to(const Cut& lower) {
  open_next_block();
  RunBlock& first = *block_;
  const std::span<const RunBlock::Restart> restarts = first.restarts();
  const RunBlock::Restart& start = std::partition_point(
      restarts.begin() + 1, restarts.end(),
      [&](const RunBlock::Restart& restart) { return precedes(restart, lower); })[-1];
  unread_.remove_prefix(start.offset);
  unread_records_ -= start.records_before;

  Extent skipped{start.records_before, start.bytes_before};
  while (found_by_seek_.size == 0 && unread_records_ > 0) {
    const Batch batch = next();
    const std::size_t count = count_before(lower, batch);
    skipped += batch.slice(0, count).extent();
    found_by_seek_ = batch.slice(count, batch.size);
  }
  return skipped;
}

bool RunReader::precedes(const RunBlock::Restart& restart, const Cut& cut) {
  const char* in = unread_.data() + restart.offset;
  CodedRecord coded;
  if (!coded.decode(in, unread_.end(), 0) || coded.size() < schema_.trailer_bytes) {
    fail_on_record();
  }
  const std::string_view record = schema_.without_trailer(coded.rest);
  words_.resize(schema_.order.max_encoded_words());
  const Word* const end = schema_.order.encode(record, words_.data());
  const int sign = cut.key.compare(schema_.order, {record, {std::as_const(words_).data(), end}});
  return cut.follows(sign, number_, block_->address().position);
}

std::size_t RunReader::count_before(const Cut& cut, const Batch& batch) const {
  const std::uint64_t position = block_->address().position;
  return spillway::count_before(cut, batch, schema_, number_,
                                [&](std::size_t) { return position; });
}

Batch RunReader::next_batch(bool needs_keys) {
  if (found_by_seek_.size > 0) return std::exchange(found_by_seek_, {});
  if (unread_records_ == 0 && !open_next_block()) return {};
  decode();
  if (!is_last_block_ || !slice_->upper)
    return needs_keys ? window_.seal() : window_.seal_without_keys();
  const Batch batch = window_.seal();
  const std::size_t size = count_before(*slice_->upper, batch);
  if (size < batch.size) unread_records_ = 0;
  if (size == 0) own_blocks_.clear();
  return batch.slice(0, size);
}

bool RunReader::open_next_block() {
  if (!unopened_.empty()) {
    RunBlock& block = unopened_.front()->block;
    unopened_ = unopened_.subspan(1);
    is_last_block_ = unopened_.empty() && unrequested_blocks_ == 0;
    open_block(block);
    return true;
  }
  if (!own_blocks_.empty() && block_ == &own_blocks_.front()) own_blocks_.pop_front();
  block_ = nullptr;
  read_rest_ahead();
  if (own_blocks_.empty()) return false;
  const BlockAddress& address = own_blocks_.front().address();
  if (slice_->is_oldest) run_.free_before({address.segment, address.offset});
  is_last_block_ = own_blocks_.size() == 1 && unrequested_blocks_ == 0;
  open_block(own_blocks_.front());
  return true;
}

void RunReader::read_rest_ahead() {
  if (unrequested_blocks_ == 0) return;
  while (unrequested_blocks_ > 0 && own_blocks_.size() < slice_->rest_depth) {
    own_blocks_.emplace_back(run_.store(), rest_->address()).read_ahead();
    if (--unrequested_blocks_ > 0) rest_->next(workspace_);
  }
  run_.store().submit();
}

// A long record is not read until its turn, so that only one is in memory.
void RunReader::open_block(RunBlock& block) {
  block_ = &block;
  if (block.is_long()) window_.begin();
  const Frame frame =
      block.is_long() ? block.load_long(long_record_, workspace_) : block.load(workspace_);
  is_one_record_ = frame.header.kind == FrameKind::long_record;
  unread_ = frame.stored;
  unread_records_ = is_one_record_ ? 1 : frame.header.items;
  previous_size_ = 0;
  if (unread_records_ != block.address().extent.records || unread_records_ == 0 ||
      (is_one_record_ && unread_.size() < schema_.trailer_bytes)) {
    throw block.damage("the block is not the one that the index lists");
  }
}

void RunReader::decode() {
  BatchBuffer& buffer = window_.begin();
  if (is_one_record_) {
    if (block_->is_long()) {
      buffer.adopt(std::move(long_record_), sizeof(FrameHeader), unread_.size());
    } else {
      unread_.copy(buffer.append(unread_.size()), unread_.size());
    }
    unread_records_ = 0;
    return;
  }

  run_hot_loop([&] { decode_records(buffer); });
}

void RunReader::decode_records(BatchBuffer& buffer) {
  const char* in = unread_.begin();
  const char* const end = unread_.end();
  const std::size_t trailer_bytes = schema_.trailer_bytes;
  std::size_t records = unread_records_;
  std::size_t size = previous_size_;
  for (; records > 0 && !window_.is_full(buffer); --records) {
    CodedRecord coded;
    if (!coded.decode(in, end, size) || coded.size() < trailer_bytes) [[unlikely]] {
      fail_on_record();
    }
    size = coded.size();
    coded.expand(previous_, buffer.append(size, coded.shared_bytes));
  }
  previous_size_ = size;
  unread_ = {in, end};
  unread_records_ = records;
}

[[gnu::noinline]] void RunReader::fail_on_record() const {
  throw block_->damage("a record is malformed");
}

}  // namespace spillway
