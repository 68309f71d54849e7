// An input that can only be read from end to end, as blocks in memory that slices can share.
//
// Blocks end where the input does anything unusual: a record is out of order or very long, or it
// fails. What follows can only be read as it comes, by the last slice of the merge. So a merge of
// files that are out of order gives the same bytes, and the same error, on any number of threads.
#pragma once

#include "libsort/engine/merge/sorted_input.h"

namespace spillway {

// Reuses the memory of blocks. Thread-safe, and it must outlive them.
class StreamBlockPool {
 public:
  std::shared_ptr<StreamBlock> take();

 private:
  std::mutex mutex_;
  std::size_t made_ = 0;
  std::vector<std::unique_ptr<StreamBlock>> free_;
};

// Thread-safe.
class StreamBuffer {
 public:
  // Borrows all. It does not open the input until a block is asked for.
  StreamBuffer(const SortedInput& input, const Slice& whole, StreamBlockPool& pool,
               ChainMeter& meter, const MergeSizing& sizing, std::size_t number)
      : input_(input),
        whole_(whole),
        pool_(pool),
        loading_(&meter),
        sizing_(sizing),
        number_(number) {}

  // Null after the last block.
  std::shared_ptr<const StreamBlock> take();
  // Loads the next block, unless it has one.
  void load_ahead() noexcept;
  // After the last block: whether the input goes on.
  [[nodiscard]] bool has_rest() const { return rest_.size > 0 || failure_; }

  // One thread's view. The last slice also gets all that nobody has taken. Borrows `schema`.
  std::unique_ptr<Source> open(const Schema& schema);

 private:
  class SliceSource;

  void load();
  Batch next_of_rest();

  const SortedInput& input_;
  const Slice& whole_;
  StreamBlockPool& pool_;
  ChainMeter::Section loading_;
  const MergeSizing& sizing_;
  const std::size_t number_;

  std::mutex mutex_;  // Guards the rest.
  Workspace workspace_;
  std::unique_ptr<Source> source_;
  Extent loaded_;
  std::shared_ptr<const StreamBlock> ahead_;
  bool has_stopped_ = false;
  Batch rest_;  // The source's last, which is in no block.
  std::exception_ptr failure_;
  std::shared_ptr<const StreamBlock> given_;  // By next_of_rest().
};

}  // namespace spillway
