// Where one thread indexes and sorts a batch before it goes into the ring.
//
// Sorting here, while the records are still in this core's cache, means that the ring only ever
// holds sorted batches and that a spill reads each from front to back. It also means that the size
// of a batch is known when it is reserved, and that repeats never take room in the ring.
#pragma once

#include <memory>
#include <optional>

#include "libsort/engine/buffer/batch_sorter.h"
#include "libsort/engine/buffer/combiner.h"
#include "libsort/engine/buffer/seen_records.h"
#include "libsort/engine/buffer/staged.h"

namespace spillway {

struct StageOptions {
  std::size_t max_records = 0;
  std::size_t max_words = 0;
  const Combiner* combiner = nullptr;  // Borrowed. It only drops records.
  std::uint64_t limit = UINT64_MAX;    // No more than this many of a batch can be wanted.
};

class Stage final : public Staged {
 public:
  // Borrows all. It drops the repeats of what is in `seen`, unless that is null.
  Stage(const Schema& schema, const StageOptions& options, Allocator* allocator = nullptr,
        SeenRecords* seen = nullptr);

  static std::size_t memory_bytes(const StageOptions& options);

  // To be filled with the offsets at which records begin, and one more where the last one ends.
  [[nodiscard]] std::span<std::uint32_t> bounds() const {
    return {bounds_, options_.max_records + 1};
  }

  // While it holds no records, it lends this: kSpareBytesPerRecord for each, and slack.
  static constexpr std::size_t kSpareBytesPerRecord = 5 * sizeof(Word);
  [[nodiscard]] char* spare_memory() const { return memory_.data(); }

  // To be filled with ascending numbers. choose() then makes sort() pass over all other records.
  [[nodiscard]] std::uint32_t* chosen() const { return chosen_; }
  void choose(std::size_t count) { unsorted_chosen_ = {chosen_, count}; }

  // In place of that: finds the repeats among the first `records` of new bounds, so that sort()
  // passes over them.
  void find_repeats(std::uint64_t ticket, const char* bytes, std::size_t terminator_bytes,
                    std::size_t records);

  // Records of a schema with a trailer bring that in place of a terminator.
  //
  // Sorts records from number `first` on, as many as there is room for the words of, but not
  // `last`. Leaves out those after `cutoff`. Returns the number of the first that it did not take,
  // which is `first` of the next call. New bounds start with 0.
  std::size_t sort(const char* bytes, std::size_t terminator_bytes, std::size_t first,
                   std::size_t last, const Keyed* cutoff);

  [[nodiscard]] std::size_t words_used() const { return words_used_; }

  [[nodiscard]] Usage left() const override { return left_; }
  [[nodiscard]] std::size_t longest_record_bytes() const override { return longest_; }
  // Records are taken in the order of their arrival, so that a spill starts exactly at its
  // threshold.
  [[nodiscard]] Usage earliest() const override;
  Part take(const Room& room, std::size_t longest_bytes) override;
  void write(const Part& part, const Reservation& reservation) const override;
  std::string_view take_alone() override;

 private:
  [[nodiscard]] Usage usage_of(std::size_t number) const;
  template <bool kIsChosen, typename Keys>
  void index(Keys order, std::size_t last, const Keyed* cutoff);
  template <bool kHasColumns>
  void gather(const Part& part, Reservation reservation) const;
  void combine();
  void recode(std::size_t begin, std::size_t end);

  const Schema& schema_;
  const StageOptions options_;
  BatchSorter sorter_;

  Pages memory_;  // Holds all these arrays.
  SortItem* items_;
  SortItem* scratch_;
  Code* codes_;
  Word* words_;
  std::uint32_t* bounds_;
  std::uint32_t* word_bounds_;

  std::uint32_t* chosen_;

  Arrivals arrivals_;
  std::size_t first_ = 0;
  std::size_t next_ = 0;
  std::size_t words_used_ = 0;
  std::size_t longest_ = 0;
  std::size_t taken_ = 0;  // Items before this are gone.
  Usage left_;

  SeenRecords* const seen_;

  // Set if only some of these records are to be sorted.
  std::optional<std::span<const std::uint32_t>> unsorted_chosen_;
  unsigned rounds_unchecked_ = 0;
};

}  // namespace spillway
