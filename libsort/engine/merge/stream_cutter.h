// Cuts a merge whose inputs can only be read from end to end: pipes, compressed files and tables,
// and runs that were merged from files which may be out of order.
//
// It works as a SliceCutter does, with the first keys of blocks. But a block has to be loaded
// before its key is known, so that is a chore for other threads.
#pragma once

#include <deque>

#include "libsort/engine/merge/cutter.h"
#include "libsort/engine/merge/stream_buffer.h"

namespace spillway {

class StreamCutter final : public Cutter {
 public:
  // Borrows the first two. A slice takes about `slice_blocks`.
  StreamCutter(std::deque<StreamBuffer>& streams, const Schema& schema, std::size_t slice_blocks);

  Outcome cut(Slice& slice, Workspace& workspace) override;

 private:
  struct Input {
    std::shared_ptr<const StreamBlock> edge;  // The last that a slice has.
    std::shared_ptr<const StreamBlock> next;
    KeyPrefix next_key;
  };

  [[nodiscard]] bool comes_later(std::size_t a, std::size_t b) const;
  void advance(std::size_t number);

  std::deque<StreamBuffer>& streams_;
  const Schema& schema_;
  const std::size_t slice_blocks_;
  std::vector<Input> inputs_;
  std::vector<std::size_t> heap_;  // Of the inputs that have a next block, the least on top.
  bool can_cut_ = true;
  std::uint64_t records_ = 0;  // In the blocks that slices have.
  std::vector<Word> last_key_;
  std::optional<Cut> last_cut_;
  std::vector<std::function<void()>> chores_;
};

}  // namespace spillway
