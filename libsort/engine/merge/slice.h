// A narrow range of keys, which one thread merges.
#pragma once

#include <atomic>
#include <tuple>

#include "libsort/engine/buffer/held_batch.h"
#include "libsort/engine/spill/run_block.h"

namespace spillway {

// A place in the merged order. Records are ranked by key prefix, then by the number of their input,
// then by their position in it, so a cut can also divide a key that dominates. Where that must not
// happen, the last two are 0 and all records with the prefix fall after the cut.
struct Cut {
  KeyPrefix key;
  std::size_t input = 0;
  std::uint64_t position = 0;
  // By input, for batches: one more than the records before the cut, or 0 until that is known. The
  // slices on both sides share it, so only one of them searches. It may be null.
  std::shared_ptr<std::vector<std::atomic<std::uint32_t>>> found;

  // `key_sign` compares this cut's prefix with the record's.
  [[nodiscard]] bool follows(int key_sign, std::size_t its_input,
                             std::uint64_t its_position) const {
    return key_sign != 0 ? key_sign > 0
                         : std::tie(input, position) > std::tie(its_input, its_position);
  }
};

// A block that counts against its merge's share of the pool, from its admission to its end.
struct SharedBlock {
  SharedBlock(SpillStore& store, const BlockAddress& address) : block(store, address) {}
  SharedBlock(const SharedBlock&) = delete;
  SharedBlock& operator=(const SharedBlock&) = delete;
  ~SharedBlock() {
    if (counted_in != nullptr) --*counted_in;
  }

  RunBlock block;
  std::atomic<std::size_t>* counted_in = nullptr;
};

// The blocks of one run that hold records of a slice. Only the first and the last can hold others.
struct RunPart {
  Extent before;                // What precedes the first block.
  bool starts_earlier = false;  // The first block begins before the slice.
  std::vector<std::shared_ptr<SharedBlock>> shared;

  // Where a key cannot be divided and fills more blocks than a slice may hold, the source reads the
  // rest by itself, a few at a time. The cursor stands at the first of them.
  std::unique_ptr<IndexCursor> rest;
  std::uint64_t rest_blocks = 0;
};

// Records of an input that can only be read from end to end, copied into memory. They are in order.
struct StreamBlock {
  HeldBatch records;
  Extent before;
};

struct Slice {
  std::size_t number = 0;
  std::optional<Cut> lower;  // Nothing where it is unbounded.
  std::optional<Cut> upper;
  std::vector<RunPart> parts;    // By input. Empty if the slice is the whole merge.
  std::size_t rest_depth = 2;    // How many blocks of its rest a source may hold.
  std::size_t ahead_blocks = 0;  // And as many more for all sources, if the devices call for it.
  std::size_t runs = 0;
  // By input, in place of the parts. Only the first and the last can hold records of other slices.
  std::vector<std::vector<std::shared_ptr<const StreamBlock>>> stream_blocks;
  std::uint64_t limit = UINT64_MAX;  // The merge ends after so many records of this slice.
  // No earlier slice is open, so its sources may free what they have passed.
  std::atomic<bool> is_oldest = false;
};

}  // namespace spillway
