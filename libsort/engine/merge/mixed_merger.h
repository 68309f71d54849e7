// Merges sources of either layout. Each layout has a merger of its own, and where there are both,
// this one interleaves their results. Ties go to the packed records, which ChunkSorter provides
// for.
#pragma once

#include "libsort/engine/merge/merger.h"
#include "libsort/engine/merge/packed_merger.h"

namespace spillway {

class MixedMerger {
 public:
  struct Options {
    std::size_t round_records = PackedMerger::kMostRoundRecords;
    bool finds_repeats = true;  // Otherwise packed records may all have kUnknownCode.
    Allocator* allocator = nullptr;
  };

  // Borrows the schema and the inputs.
  MixedMerger(const Schema& schema, std::span<const SortedInput* const> inputs,
              const Options& options);

  // As a Merger's. There is a source for each input.
  void open(std::span<const std::unique_ptr<Source>> sources);
  void allow_unknown_codes() { plain_.allow_unknown_codes(); }
  std::span<SortedRecord> take(std::uint64_t most) {
    return packed_ ? take_with_packed(most) : plain_.take(most);
  }

  // Has take() leave the records packed, if they all are. Returns whether that is so.
  bool keep_packed() { return keeps_packed_ = packed_ && !has_plain_; }

 private:
  struct Side {
    explicit Side(const Order& order) : encode(order) {}

    std::span<SortedRecord> unread;
    bool has_ended = false;
    KeyEncoder encode;
  };
  // What only a merge with packed inputs needs.
  struct Packed {
    Packed(const Schema& schema, const Options& options);

    PackedMerger merger;
    std::array<char, kRecordsPerBatch * Packing::kRoomBytes + kSlackBytes> room;
    Side own;
    Side plain;
    const Side* last_giver = nullptr;
    bool is_tied = false;  // The last packed record that was given, with the next plain one.
    std::array<SortedRecord, kRecordsPerBatch> taken;
  };

  std::span<SortedRecord> take_with_packed(std::uint64_t most);
  std::span<SortedRecord> take_packed(std::uint64_t most);
  std::span<SortedRecord> interleave(std::size_t most);
  std::span<SortedRecord> give(Side& side, std::size_t count);

  const Schema& schema_;
  const std::span<const SortedInput* const> inputs_;
  Merger plain_;
  std::unique_ptr<Packed> packed_;
  bool has_plain_ = false;
  bool keeps_packed_ = false;
};

}  // namespace spillway
