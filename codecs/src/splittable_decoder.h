// The base of formats whose blocks decode independently. One class reads both streams and ranges:
// a stream is the range that starts at 0 and never ends.
//
// A range always parses the framing up to the first block that it does not own, and that block's
// owner either finds it or fails. So by induction from offset 0, no damage falls between ranges.
#pragma once

#include <spillway/codec_split.h>

#include "stream_decoder.h"

namespace spillway::codecs {

// Reads a RandomSource from some offset on.
class FileCursor final : public ByteSource {
 public:
  FileCursor(const RandomSource& file, std::uint64_t offset) : file_(&file), offset_(offset) {}

  std::size_t read(std::span<char> room) override;
  [[nodiscard]] std::string_view name() const override { return file_->name(); }

 private:
  const RandomSource* file_;
  std::uint64_t offset_;
};

class SplittableDecoder : public StreamDecoder {
 public:
  using StreamDecoder::StreamDecoder;

  // Every call on one object names the same file. The range is not empty, unless the file is.
  void seek(const RandomSource& file, std::uint64_t start, std::uint64_t end);
  // Lets read() go on past the range's last block.
  void lift_end() { end_ = no_end; }
  [[nodiscard]] const RangeSummary& summary() const { return range; }

 protected:
  // Consumes the framing before the next block. Returns false at the end of the file.
  virtual bool find_block() = 0;
  // Consumes the block where the input stands, and tests its checksum before yielding any of it.
  virtual void decode_block(std::span<char>& room) = 0;
  // For a block that is yielded bit by bit: returns false once it is used up.
  virtual bool continue_block(std::span<char>& /*room*/) { return false; }
  // Moves to the first block that begins at or after `start`, which is past the file's first block.
  // May return false instead if that block does not begin before `end`.
  virtual bool find_block_from(std::uint64_t start, std::uint64_t end) = 0;
  virtual void restart_format() = 0;

  [[nodiscard]] const RandomSource& file() const { return *file_; }
  // Moves the input, and leaves the format's state alone.
  void jump(std::uint64_t offset);

  RangeSummary range;

 private:
  static constexpr std::uint64_t no_end = RangeSummary::end_of_file;

  void restart() final;
  bool step(std::span<char>& room) final;

  const RandomSource* file_ = nullptr;
  std::optional<FileCursor> cursor_;
  std::uint64_t end_ = no_end;
  bool found_next_ = false;  // Whether range.next_bit is up to date.
};

}  // namespace spillway::codecs
