// Cuts a merge into slices by merging its inputs' marks.
//
// The first keys of the runs' blocks, in order, are the order in which the merge will need the
// blocks. Every few blocks along that order is a cut:
//
//   run 0   |a        |f            |p         |
//   run 1   |b    |d        |k          |s     |      The slice from f to p needs the blocks f and
//   run 2   |c          |h        |m        |w |      k, h and m, and shares d and c with the one
//                     ^cut          ^cut              before it, and k and m with the one after.
//
// It holds one mark and one block of each input, however long they are.
#pragma once

#include "libsort/engine/merge/cutter.h"

namespace spillway {

class SliceCutter final : public Cutter {
 public:
  // Borrows the inputs. With `divides_keys`, a cut may fall among records with equal keys.
  SliceCutter(std::span<const SortedInput* const> inputs, const MergeSizing& sizing,
              bool divides_keys, Workspace& workspace);

  Outcome cut(Slice& slice, Workspace& workspace) override;

 private:
  struct Input {
    const Run* run = nullptr;
    std::optional<IndexCursor> index;  // For a run.
    std::unique_ptr<Marks> marks;      // For any other.
    Marks::Mark mark;                  // The next.
    std::uint64_t records = 0;

    std::optional<BlockAddress> last_block;  // Before that mark.
    std::shared_ptr<SharedBlock> edge;       // The same, if a slice has it in the pool.
  };

  [[nodiscard]] bool comes_later(std::size_t a, std::size_t b) const;
  void advance(std::size_t number, Workspace& workspace);
  [[nodiscard]] Outcome outcome() const;
  static void begin_part(Input& input, RunPart& part);
  static void add_block(Input& input, RunPart& part, bool has_room);

  const MergeSizing sizing_;
  const bool divides_keys_;
  std::vector<Input> inputs_;
  bool has_runs_ = false;
  std::vector<std::size_t> heap_;  // Of the inputs that have a mark, the least on top.
  std::uint64_t weight_left_ = 0;
  std::vector<Word> last_key_;
  std::optional<Cut> last_cut_;
};

}  // namespace spillway
