#pragma once

#include <string>
#include <vector>

#include "libsort/io/write_behind.h"
#include "libsort/spill/run_format.h"
#include "libsort/spill/workspace.h"

namespace spillway {

// Writes sorted records as segments of a run. Use it from one thread at a time.
// Destroying it waits for its pending writes.
class RunWriter {
 public:
  // Borrows all but `file`.
  RunWriter(const Schema& schema, const RunFormat& format, Workspace& workspace,
            TempFile::Lease file);

  // Not counting the codec's own.
  static std::size_t memory_bytes(const RunFormat& format);

  // Copies `record`, which slack must follow.
  void append(std::string_view record) {
    if (record.size() + kMaxRecordOverheadBytes > static_cast<std::size_t>(limit_ - out_))
        [[unlikely]] {
      if (!begin_block(record)) return;
    }
    const std::size_t shared =
        mismatch(record.data(), previous_.data(), 0, std::min(record.size(), previous_size_));
    previous_size_ = std::min(record.size(), kMaxSharedBytes);
    copy_with_slack(previous_.data(), record.data(), previous_size_);

    char* out = out_;
    *out++ = static_cast<char>(shared);
    std::size_t length = record.size() - shared;
    for (; length >= 0x80; length >>= 7) *out++ = static_cast<char>(length | 0x80);
    *out++ = static_cast<char>(length);
    copy_with_slack(out, record.data() + shared, record.size() - shared);
    out_ = out + record.size() - shared;
    block_.extent += {1, record.size()};
    longest_ = std::max(longest_, record.size());
  }

  // Writes a record as a frame of its own, never compressed, with no copy of it in memory.
  void append_alone(std::string_view keyed_part, std::string_view trailer);

  // Writes the empty frame with which a run file starts or ends.
  void append_mark(FrameKind kind);

  // Returns what was appended since the last call, once all of it is written.
  std::vector<Segment> finish();

 private:
  bool begin_block(std::string_view record);
  void end_block();
  void find_room(std::uint64_t frame_bytes);
  void note_first_key(std::string_view keyed_part);
  void index_block(std::uint64_t frame_bytes);
  void end_segment();
  std::uint64_t write_frame(FrameHeader header);
  [[nodiscard]] char* payload() const { return writes_.buffer() + sizeof(FrameHeader); }

  const Schema& schema_;
  const RunFormat& format_;
  BlockCodec* const codec_;
  TempFile::Lease file_;

  char* begin_ = nullptr;  // Of the open block's plain bytes.
  char* out_ = nullptr;
  char* limit_ = nullptr;
  std::array<char, kMaxSharedBytes + kSlackBytes> previous_{};
  std::size_t previous_size_ = 0;
  std::size_t longest_ = 0;
  BlockInfo block_;
  std::vector<Word> words_;
  Pages plain_;  // The open block, if it is to be compressed.

  std::string index_;
  Segment segment_;
  std::vector<Segment> segments_;
  WriteBehind writes_;  // Declared last, so it drains before the lease ends.
};

}  // namespace spillway
