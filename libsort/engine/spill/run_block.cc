#include "libsort/engine/spill/run_block.h"

#include "libsort/base/stage_time.h"
#include "libsort/engine/spill/integer_block.h"

namespace spillway {

void RunBlock::read_ahead() {
  if (is_long() || !read_.can_start()) return;
  memory_ = store_.pool().take();
  read_.start(memory_.get(), BlockPool::registered_buffer(memory_));
}

const Frame& RunBlock::load(Workspace& workspace) {
  const std::lock_guard lock(mutex_);
  if (frame_) return *frame_;
  if (!memory_) memory_ = store_.pool().take();
  Frame frame = read_.finish(memory_.get(), workspace);
  if (frame.header.codec_id != 0) expand(frame, workspace);
  if (frame.header.kind == FrameKind::integers) widen(frame, workspace);
  return frame_.emplace(frame);
}

void RunBlock::expand(Frame& frame, Workspace& workspace) {
  BlockCodec* const codec = store_.codec(frame.header.codec_id, workspace);
  if (codec == nullptr || frame.header.plain_bytes > store_.block_bytes()) {
    throw damage("the block is not one of this sort's");
  }
  const std::string_view stored = set_aside(frame, workspace);
  const StageTime timed(SortStage::spill_codec);
  codec->decompress(stored, {memory_.get(), frame.header.plain_bytes});
  frame.stored = {memory_.get(), frame.header.plain_bytes};
}

void RunBlock::widen(Frame& frame, Workspace& workspace) {
  const std::size_t count = frame.header.items;
  std::optional<NarrowIntegers> integers = NarrowIntegers::open(set_aside(frame, workspace), count);
  if (!integers || count * integers->width() > store_.block_bytes())
    throw damage("a record is malformed");
  integers->widen(count, memory_.get());
  frame.stored = {memory_.get(), count * integers->width()};
}

// Copies the stored bytes out of the block's memory, so that they can be decoded into it.
std::string_view RunBlock::set_aside(const Frame& frame, Workspace& workspace) const {
  Pages& scratch = workspace.scratch;
  scratch.resize(std::max(scratch.size(), store_.block_bytes()));
  return {scratch.data(), frame.stored.copy(scratch.data(), scratch.size())};
}

// The format does not list them, and finding them costs only a look at each record's lengths.
std::span<const RunBlock::Restart> RunBlock::restarts() {
  constexpr std::uint32_t kLeastRecordsBetween = 4;
  const std::lock_guard lock(mutex_);
  if (!restarts_.empty() || !frame_) return restarts_;
  const std::string_view records = frame_->stored;
  std::vector<Restart> found(1);
  found.reserve(records.size() / kKiB + 1);
  const char* in = records.begin();
  CodedRecord coded;
  for (std::uint32_t number = 0, bytes = 0; number < frame_->header.items; ++number) {
    const auto offset = static_cast<std::uint32_t>(in - records.begin());
    if (!coded.decode(in, records.end(), coded.size())) throw damage("a record is malformed");
    if (coded.shared_bytes == 0 && number >= found.back().records_before + kLeastRecordsBetween &&
        offset >= found.back().offset + kKiB / 4) {
      found.push_back({offset, number, bytes});
    }
    bytes += static_cast<std::uint32_t>(coded.size());
  }
  return restarts_ = std::move(found);
}

Frame RunBlock::load_long(Pages& pages, Workspace& workspace) {
  pages.resize(address_.frame_bytes);
  const Frame frame = read_.finish(pages.data(), workspace);
  if (frame.header.kind != FrameKind::long_record) {
    throw damage("the block is not one of this sort's");
  }
  return frame;
}

}  // namespace spillway
