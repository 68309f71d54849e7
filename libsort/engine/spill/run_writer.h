#pragma once

#include <string>
#include <vector>

#include "libsort/engine/spill/run_format.h"
#include "libsort/engine/spill/spill_store.h"
#include "libsort/records/sorted_record.h"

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

  // Both copy the records, which slack must follow. The codes must be true, so records that may be
  // out of order go one by one.
  void append(std::span<const SortedRecord> records);
  void append(std::string_view record) {
    const SortedRecord one{record.data(), record.size(), kUnknownCode};
    append({&one, 1});
  }

  // For a run that has no others: records in the schema's packing.
  void append_packed(std::span<const SortedRecord> records);

  // Writes a record as a frame of its own, never compressed, with no copy of it in memory.
  void append_alone(std::string_view record);

  // Writes the empty frame with which a run file starts or ends. Returns where it ends.
  std::uint64_t append_mark(FrameKind kind);

  // Returns what was appended since the last call. The store may still be writing it.
  std::vector<Segment> finish();

 private:
  // Now and then a record is written whole, so that a slice can begin inside a block. The interval
  // counts the work of decoding, and grows with what such a record costs.
  static constexpr std::ptrdiff_t kRestartInterval = 2048;
  static constexpr std::ptrdiff_t kRestartRecordCost = 32;

  std::size_t fill_block(std::span<const SortedRecord> records);
  bool begin_block(std::string_view record);
  void open_block(std::string_view first_key, std::size_t least_bytes);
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
  bool is_packed_ = false;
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
