// Decodes one thread's slices of a run, a window at a time.
#pragma once

#include <list>

#include "libsort/engine/merge/run.h"

namespace spillway {

class RunReader final : public Source {
 public:
  // Borrows both.
  RunReader(const Run& run, Workspace& workspace, const SourceOptions& options);

  Extent seek(const Slice& slice) override;
  Batch next() override { return next_batch(true); }
  Batch next_without_keys() override { return next_batch(false); }

 private:
  Extent skip_to(const Cut& lower);
  [[nodiscard]] bool precedes(const RunBlock::Restart& restart, const Cut& cut);
  bool open_next_block();
  void read_rest_ahead();
  void open_block(RunBlock& block);
  Batch next_batch(bool needs_keys);
  void decode();
  void decode_records(BatchBuffer& buffer);
  [[noreturn]] void fail_on_record() const;
  [[nodiscard]] std::size_t count_before(const Cut& cut, const Batch& batch) const;

  const Run& run_;
  const Schema& schema_;
  Workspace& workspace_;
  const std::size_t number_;

  const Slice* slice_ = nullptr;
  std::span<const std::shared_ptr<SharedBlock>> unopened_;
  IndexCursor* rest_ = nullptr;
  std::uint64_t unrequested_blocks_ = 0;
  std::unique_ptr<IndexCursor> whole_run_;
  std::list<RunBlock> own_blocks_;  // Of the rest. The first is open, if one of them is.

  RunBlock* block_ = nullptr;
  bool is_last_block_ = false;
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
