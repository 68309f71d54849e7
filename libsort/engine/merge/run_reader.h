// Decodes one thread's slices of a run, a window at a time.
#pragma once

#include "libsort/engine/merge/slice_blocks.h"

namespace spillway {

class RunReader final : public Source {
 public:
  // Borrows both.
  RunReader(const Run& run, Workspace& workspace, const SourceOptions& options);

  Extent seek(const Slice& slice) override;
  Batch next() override { return next_batch(true); }
  Batch next_without_keys() override { return next_batch(false); }
  [[nodiscard]] bool has_met_disorder() const override { return window_.has_met_disorder(); }

 private:
  Extent skip_to(const Cut& lower);
  [[nodiscard]] bool precedes(const RunBlock::Restart& restart, const Cut& cut);
  bool open_next_block();

  Batch next_batch(bool needs_keys);
  void decode();
  void decode_records(BatchBuffer& buffer);
  [[noreturn]] void fail_on_record() const;

  const Schema& schema_;
  Workspace& workspace_;
  SliceBlocks blocks_;

  RunBlock* block_ = nullptr;
  bool is_one_record_ = false;
  std::string_view unread_;
  std::size_t unread_records_ = 0;
  Pages long_record_;
  CodedRecord::Start previous_{};
  std::size_t previous_size_ = 0;

  std::vector<Word> words_;
  Batch found_by_seek_;
  Window window_;
};

}  // namespace spillway
