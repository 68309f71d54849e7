// Where one thread packs and sorts a batch, in the memory of its stage.
#pragma once

#include "libsort/engine/buffer/packed_sorter.h"
#include "libsort/engine/buffer/stage.h"

namespace spillway {

class PackedStage final : public Staged {
 public:
  // Borrows all. The combiner only drops records, and may be null.
  PackedStage(const Packing& packing, const Combiner* combiner, Stage& stage)
      : packing_(packing), combiner_(combiner), stage_(stage), sorter_(packing) {}

  // Sorts those that pack, and has the stage choose the others, whose number it returns. It does
  // neither if those are more than `most_misfits`.
  std::optional<std::size_t> sort(const Unpacked& records, std::size_t most_misfits);

  [[nodiscard]] const Packing* packing() const override { return &packing_; }
  [[nodiscard]] Usage left() const override { return usage_of(sorted_.size() - taken_); }
  [[nodiscard]] std::size_t longest_record_bytes() const override {
    return packing_.most_plain_bytes();
  }
  [[nodiscard]] Usage earliest() const override { return usage_of(1); }
  Part take(const Room& room, std::size_t longest_bytes) override;
  void write(const Part& part, const Reservation& reservation) const override;
  std::string_view take_alone() override { return packing_.unpack(sorted_[taken_++], room_); }

 private:
  [[nodiscard]] Usage usage_of(std::size_t records) const {
    return {
        .records = records, .record_bytes = records * packing_.width(), .packed_records = records};
  }
  void combine();

  const Packing& packing_;
  const Combiner* const combiner_;
  Stage& stage_;
  PackedSorter sorter_;
  std::span<const char*> sorted_;
  std::size_t taken_ = 0;
  Packing::Room room_{};
};

}  // namespace spillway
