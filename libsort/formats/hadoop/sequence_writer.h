// Writes a SequenceFile. It holds one record or one block at a time.
#pragma once

#include "libsort/formats/hadoop/pairs.h"
#include "libsort/formats/hadoop/sequence_format.h"

namespace spillway {

// The defaults are Hadoop's.
struct SequenceWriterOptions {
  std::optional<int> level;
  std::size_t sync_interval_bytes = 100 * kKiB;
  std::size_t block_bytes = 1'000'000;  // Of keys and values, before compression.
};

class SequenceWriter final : public PairWriter {
 public:
  // Borrows `sink`, and writes `header` to it with a fresh random marker.
  SequenceWriter(ByteSink& sink, SequenceHeader header, const SequenceWriterOptions& options = {});

  void append(const Pair& pair) override;
  void finish() override;

 private:
  void write_record(const Pair& pair);
  void add_to_block(const Pair& pair);
  void write_block();
  std::string_view compress(std::string_view plain);
  void write(std::string_view bytes);

  ByteSink& sink_;
  const SequenceWriterOptions options_;
  const bool in_blocks_;
  std::unique_ptr<Encoder> encoder_;  // Null without compression.
  std::string sync_;
  std::uint64_t bytes_since_sync_ = 0;
  SequenceBlock<std::string> block_;
  std::size_t block_records_ = 0;
  std::string fields_;
  std::string stored_;
};

}  // namespace spillway
