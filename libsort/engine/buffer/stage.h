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
#include "libsort/engine/buffer/ring.h"
#include "libsort/engine/buffer/seen_records.h"

namespace spillway {

struct StageOptions {
  std::size_t max_records = 0;
  std::size_t max_words = 0;
  const Combiner* combiner = nullptr;  // Borrowed. It only drops records.
  std::uint64_t limit = UINT64_MAX;    // No more than this many of a batch can be wanted.
};

class Stage {
 public:
  // Records that are next in the order of arrival, sorted among themselves.
  struct Part {
    std::size_t begin = 0;
    Usage usage;
  };

  // Borrows all. It drops the repeats of what is in `seen`, unless that is null.
  Stage(const Schema& schema, const StageOptions& options, Allocator* allocator = nullptr,
        SeenRecords* seen = nullptr);

  static std::size_t memory_bytes(const StageOptions& options);

  // To be filled with the offsets at which records begin, and one more where the last one ends.
  [[nodiscard]] std::span<std::uint32_t> bounds() const {
    return {bounds_, options_.max_records + 1};
  }

  // Finds the repeats among the first `records` of new bounds, so that sort() passes over them.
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

  // What has been sorted and not taken yet.
  [[nodiscard]] const Usage& left() const { return left_; }
  [[nodiscard]] std::size_t longest_record_bytes() const { return longest_; }
  // The one of them that arrived first.
  [[nodiscard]] Usage earliest() const;

  // Takes the earliest records, as many as fit in `room` and are at most `longest_bytes` each, but
  // at least one.
  Part take(const Room& room, std::size_t longest_bytes);
  void write(const Part& part, const Reservation& reservation) const;

  // The only record of `part`, and its trailer.
  [[nodiscard]] std::pair<std::string_view, std::string_view> only_record(const Part& part) const;

 private:
  [[nodiscard]] Usage usage_of(std::size_t number) const;
  template <bool kSkipsRepeats, typename Keys>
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

  std::uint32_t* fresh_;

  Arrivals arrivals_;
  std::size_t first_ = 0;
  std::size_t next_ = 0;
  std::size_t words_used_ = 0;
  std::size_t longest_ = 0;
  std::size_t taken_ = 0;  // Items before this are gone.
  Usage left_;

  SeenRecords* const seen_;

  // Set if these records were checked for repeats.
  std::optional<std::span<const std::uint32_t>> unsorted_fresh_;
  unsigned rounds_unchecked_ = 0;
};

}  // namespace spillway
