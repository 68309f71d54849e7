#include "libsort/engine/merge/stream_cutter.h"

namespace spillway {

// The inputs are opened in their order, in which they also add to the header.
StreamCutter::StreamCutter(std::deque<StreamBuffer>& streams, const Schema& schema,
                           std::size_t slice_blocks)
    : streams_(streams), schema_(schema), slice_blocks_(slice_blocks), inputs_(streams.size()) {
  for (std::size_t number = 0; number < inputs_.size(); ++number) advance(number);
}

bool StreamCutter::comes_later(std::size_t a, std::size_t b) const {
  return std::tie(inputs_[a].next_key.words, a) > std::tie(inputs_[b].next_key.words, b);
}

void StreamCutter::advance(std::size_t number) {
  Input& input = inputs_[number];
  StreamBuffer& stream = streams_[number];
  input.next = stream.take();
  if (!input.next) {
    can_cut_ &= !stream.has_rest();
    return;
  }
  input.next->records.batch().with_key(
      0, schema_, [&](const Keyed& keyed) { input.next_key.assign(schema_.order, keyed); });
  heap_.push_back(number);
  std::ranges::push_heap(heap_, std::bind_front(&StreamCutter::comes_later, this));
  chores_.emplace_back([&stream] { stream.load_ahead(); });
}

// A key that fills more blocks than a slice may hold makes it the last.
Cutter::Outcome StreamCutter::cut(Slice& slice, Workspace& /*workspace*/) {
  slice.lower = std::exchange(last_cut_, std::nullopt);
  slice.stream_blocks.resize(inputs_.size());
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i].edge) slice.stream_blocks[i].push_back(inputs_[i].edge);
  }
  for (std::size_t blocks = 0; can_cut_ && !heap_.empty() && blocks <= 2 * slice_blocks_;
       ++blocks) {
    const std::size_t number = heap_.front();
    Input& input = inputs_[number];
    if (blocks >= slice_blocks_ && input.next_key.words != last_key_) {
      slice.upper = last_cut_ = Cut{input.next_key};
      return {.most_records = records_, .chores = std::exchange(chores_, {})};
    }
    last_key_ = input.next_key.words;
    records_ += input.next->records.batch().size;
    slice.stream_blocks[number].push_back(input.edge = input.next);
    std::ranges::pop_heap(heap_, std::bind_front(&StreamCutter::comes_later, this));
    heap_.pop_back();
    advance(number);
  }
  for (const std::size_t number : heap_)
    slice.stream_blocks[number].push_back(inputs_[number].next);
  return {.most_records = UINT64_MAX};
}

}  // namespace spillway
