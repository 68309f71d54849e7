// Reads a SequenceFile, whole or by splits. It holds one record or one block at a time.
//
// A split owns the records from each sync that begins in it up to the next sync. The end of the
// header counts as a sync.
#pragma once

#include "libsort/formats/hadoop/pairs.h"
#include "libsort/formats/hadoop/sequence_format.h"
#include "libsort/io/byte_sources.h"

namespace spillway {

class SequenceReader final : public PairReader {
 public:
  // Borrows `source`, and reads the header from it.
  explicit SequenceReader(ByteSource& source, const DecoderOptions& options = {});
  SequenceReader(const SequenceReader&) = delete;  // Not movable either: input_ points into it.
  SequenceReader& operator=(const SequenceReader&) = delete;

  [[nodiscard]] const SequenceHeader& header() const { return header_; }

  // Turns to the records that `split` owns. Borrows `file`, which is what the header came from.
  void seek(const RandomSource& file, ByteRange split);

  bool next(Pair& pair) override;
  [[nodiscard]] std::string place() const override;

  // Where the records around the last one start: at a sync, or at the end of the header.
  [[nodiscard]] std::uint64_t sync_offset() const { return sync_offset_; }

 private:
  void find_sync();
  bool pass_syncs();
  Pair read_record();
  void read_block();
  std::string_view take_field(std::string_view& lengths, std::string_view& fields) const;
  void check_block_is_spent();
  std::string_view decompress(std::string_view stored, Pages& plain);
  [[nodiscard]] Error damaged(std::string_view cause) const;

  std::optional<SliceSource> slice_;
  ByteCursor input_;
  SequenceHeader header_;
  std::string sync_;
  std::uint64_t header_bytes_ = 0;
  std::unique_ptr<Decoder> decoder_;

  std::uint64_t split_end_ = UINT64_MAX;
  std::uint64_t sync_offset_ = 0;
  std::uint64_t item_offset_ = 0;  // Of the last record or block.
  SequenceBlock<Pages> plain_;
  SequenceBlock<std::string_view> unread_;
  std::size_t unread_records_ = 0;
};

}  // namespace spillway
