#include "libsort/engine/merge/run_reader.h"

#include <utility>

namespace spillway {

RunReader::RunReader(const Run& run, Workspace& workspace, const SourceOptions& options)
    : schema_(run.schema()),
      workspace_(workspace),
      blocks_(run, workspace, options.number),
      long_record_(workspace.allocator),
      window_(schema_, options.window_bytes) {}

Extent RunReader::seek(const Slice& slice) {
  window_.reset();
  unread_records_ = 0;
  found_by_seek_ = {};
  auto [before, lower] = blocks_.seek(slice);
  return lower != nullptr ? before += skip_to(*lower) : before;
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
    const std::size_t count = blocks_.count_before(lower, batch);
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
  return blocks_.precedes({record, {std::as_const(words_).data(), end}}, cut);
}

Batch RunReader::next_batch(bool needs_keys) {
  if (found_by_seek_.size > 0) return std::exchange(found_by_seek_, {});
  if (unread_records_ == 0 && !open_next_block()) return {};
  decode();
  const Cut* const upper = blocks_.upper();
  if (upper == nullptr) return needs_keys ? window_.seal() : window_.seal_without_keys();
  const Batch batch = window_.seal();
  const std::size_t size = blocks_.count_before(*upper, batch);
  if (size < batch.size) unread_records_ = 0;
  if (size == 0) blocks_.close();
  return batch.slice(0, size);
}

// A long record is not read until its turn, so that only one is in memory.
bool RunReader::open_next_block() {
  if ((block_ = blocks_.next()) == nullptr) return false;
  RunBlock& block = *block_;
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
  return true;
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
