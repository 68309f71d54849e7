// Merges sources of packed records by sorting, in rounds that stay in the cache. Unlike a tree,
// that costs no more for hundreds of sources than for two.
//
// A round must take from every source all that precedes some record. To find such a record without
// reading many, each source shows a mark, a stride ahead of what it has given. The source with the
// least mark gives that stride and shows the next, until the round is full. The last mark given is
// the bound, and it lies before every mark that is still shown. Marks that tie are ranked by their
// sources, so repeated keys are divided like any others.
#pragma once

#include "libsort/engine/buffer/packed_sorter.h"
#include "libsort/engine/merge/sorted_input.h"

namespace spillway {

class PackedMerger {
 public:
  static constexpr std::size_t kMostRoundRecords = 16384;
  // A round grows where so many sources would leave a shorter stride.
  static constexpr std::size_t kLeastStride = 16;

  static std::size_t memory_bytes(std::size_t round_records) {
    return round_records * PackedSorter::kBytesPerRecord + PackedSorter::own_bytes(round_records);
  }

  // Without `finds_repeats`, all records have kUnknownCode.
  PackedMerger(const Packing& packing, std::size_t round_records, bool finds_repeats,
               Allocator* allocator);

  // As a Merger's. The records stay packed.
  void open(std::span<Source* const> sources);
  std::span<SortedRecord> take(std::uint64_t most);

 private:
  struct Input {
    Source* source = nullptr;
    Batch unread;
    std::size_t given = 0;  // In this round, as is the next.
    std::size_t shown = 0;  // Up to and with the mark.
  };
  struct Mark {
    std::uint64_t digit = 0;
    const char* record = nullptr;
    std::size_t input = 0;
  };

  void sort_round();
  Mark find_bound(std::size_t stride, std::size_t most_records, std::size_t shown_records);
  Mark show_mark(std::size_t number, std::size_t stride);
  [[nodiscard]] Mark mark_at(std::size_t number, std::size_t index) const;
  [[nodiscard]] bool precedes(const Mark& a, const Mark& b) const;

  const Packing packing_;
  const Packing::Digit first_digit_{packing_, 0};
  const std::size_t round_records_;
  const bool finds_repeats_;
  PackedSorter sorter_{packing_};
  Pages memory_;
  std::vector<Input> inputs_;
  std::vector<Mark> marks_;  // A heap, with the least on top.
  std::span<const char*> sorted_;
  bool has_previous_ = false;
  std::array<char, Packing::kMostBytes + kSlackBytes> previous_{};
  std::array<SortedRecord, kRecordsPerBatch> taken_;
};

}  // namespace spillway
