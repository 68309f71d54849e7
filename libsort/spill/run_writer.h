#pragma once

#include <string>
#include <vector>

#include "libsort/spill/run_format.h"
#include "libsort/spill/spill_store.h"

namespace spillway {

// Writes sorted records as segments of a run. Use it from one thread at a time.
class RunWriter {
 public:
  // Borrows all.
  RunWriter(const Schema& schema, SpillStore& store, Workspace& workspace);

  // Its block and its index.
  static std::size_t memory_bytes(std::size_t block_bytes) {
    return BlockPool::stride(block_bytes) + block_bytes / 2;
  }

  // Makes the next block shorter, by an amount that `number` picks. Runs of like data would
  // otherwise start their blocks at the same keys, and leave a merge nowhere else to cut.
  void stagger(std::uint64_t number);

  // Copies `record`, which slack must follow.
  void append(std::string_view record) {
    if (record.size() + kMaxRecordOverheadBytes > static_cast<std::size_t>(limit_ - out_))
        [[unlikely]] {
      if (!begin_block(record)) return;
    }
    std::size_t shared =
        mismatch(record.data(), previous_.data(), 0, std::min(record.size(), previous_size_));
    until_restart_ -= static_cast<std::ptrdiff_t>(record.size() - shared) + kRestartRecordCost;
    if (until_restart_ < 0) [[unlikely]] {
      until_restart_ =
          kRestartInterval + 16 * static_cast<std::ptrdiff_t>(std::exchange(shared, 0));
    }
    previous_size_ = std::min(record.size(), kMaxSharedBytes);
    copy_with_slack(previous_.data(), record.data(), previous_size_);

    char* out = out_;
    *out++ = static_cast<char>(shared);
    std::size_t length = record.size() - shared;
    for (; length >= 0x80; length >>= 7) *out++ = static_cast<char>(length | 0x80);
    *out++ = static_cast<char>(length);
    copy_with_slack(out, record.data() + shared, record.size() - shared);
    out_ = out + record.size() - shared;
    info_.extent += {1, record.size()};
    longest_ = std::max(longest_, record.size());
  }

  // Writes a record as a frame of its own, never compressed, with no copy of it in memory.
  void append_alone(std::string_view keyed_part, std::string_view trailer);

  // Writes the empty frame with which a run file starts or ends. Returns where it ends.
  std::uint64_t append_mark(FrameKind kind);

  // Returns what was appended since the last call. The store may still be writing it.
  std::vector<Segment> finish();

 private:
  // Now and then a record is written whole, so that a slice can begin inside a block. The interval
  // counts the work of decoding, and grows with what such a record costs.
  static constexpr std::ptrdiff_t kRestartInterval = 2048;
  static constexpr std::ptrdiff_t kRestartRecordCost = 32;

  bool begin_block(std::string_view record);
  void end_block();
  void find_room(std::uint64_t frame_bytes);
  void note_first_key(std::string_view keyed_part);
  void index_block(std::uint64_t frame_bytes);
  void end_segment();
  std::uint64_t write_frame(FrameHeader header);
  char* payload();

  const Schema& schema_;
  SpillStore& store_;
  Workspace& workspace_;
  SpillFile::Lease file_;
  SpillStore::Block block_;

  char* out_ = nullptr;  // Null unless a block is open.
  char* limit_ = nullptr;
  std::array<char, kMaxSharedBytes + kSlackBytes> previous_{};
  std::size_t previous_size_ = 0;
  std::ptrdiff_t until_restart_ = 0;
  std::size_t longest_ = 0;
  std::size_t shortening_bytes_ = 0;
  BlockInfo info_;
  std::vector<Word> words_;

  std::string index_;
  Segment segment_;
  std::vector<Segment> segments_;
};

}  // namespace spillway
