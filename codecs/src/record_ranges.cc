// Hadoop's rule for records, over any kind of block. Let cut(X) be the position just past the
// first terminator at or after plain offset X. A range whose blocks decode to [S, E) yields
// [cut(S), cut(E)). Its neighbour finds the same cut(E) from the same bytes, so ranges tile the
// file.
#include <algorithm>
#include <cstring>

#include "block_ranges.h"

namespace spillway {
namespace codecs {
namespace {

// Finds one cut in data that arrives in parts.
class CutFinder {
 public:
  explicit CutFinder(std::optional<char> terminator) : terminator_(terminator) {}

  void restart() { after_cr_ = false; }
  // Whether the last part ended in a CR, so that only the next byte is in doubt.
  [[nodiscard]] bool after_cr() const { return after_cr_; }

  // The cut's position in the non-empty `part`, or npos if it lies further on.
  std::size_t find(std::string_view part) {
    if (after_cr_) return part[0] == '\n' ? 1 : 0;
    const std::size_t at = terminator_ ? part.find(*terminator_) : part.find_first_of("\r\n");
    if (at == std::string_view::npos) return at;
    if (terminator_ || part[at] == '\n') return at + 1;
    if (at + 1 < part.size()) return part[at + 1] == '\n' ? at + 2 : at + 1;
    after_cr_ = true;
    return std::string_view::npos;
  }

 private:
  std::optional<char> terminator_;
  bool after_cr_ = false;
};

class RecordRanges final : public RangeDecoder {
 public:
  RecordRanges(const RandomSource& file, std::unique_ptr<BlockRanges> blocks,
               std::optional<char> terminator)
      : file_(file), blocks_(std::move(blocks)), cut_(terminator) {}

  void seek(std::uint64_t start, std::uint64_t end) override {
    blocks_->seek(start, end);
    cut_.restart();
    phase_ = owns_file_start(file_, start, end) ? Phase::body : Phase::head;
  }

  std::size_t read(std::span<char> room) override {
    std::size_t filled = 0;
    while (filled < room.size() && phase_ != Phase::done) {
      const std::span<char> rest = room.subspan(filled);
      if (phase_ == Phase::body) {
        filled += read_body(rest);
      } else {
        const std::span<char> part = rest.first(std::min(rest.size(), part_bytes));
        filled += phase_ == Phase::head ? read_head(part) : read_tail(part);
      }
    }
    return filled;
  }

  RangeSummary summary() const override { return summary_; }
  std::size_t memory_bytes() const override { return blocks_->memory_bytes() + sizeof *this; }

 private:
  enum class Phase {
    head,  // Dropping [S, cut(S)).
    body,  // Passing on the rest of [S, E).
    tail,  // Passing on [E, cut(E)).
    done,
  };

  // Most records are short, and what is read past a cut is wasted.
  static constexpr std::size_t part_bytes = 4096;

  std::size_t read_head(std::span<char> part) {
    const std::size_t count = blocks_->read(part);
    if (count == 0) {
      // A record starts at E only if a CR came last and proves to be a lone one.
      leave_range(cut_.after_cr() ? Phase::tail : Phase::done);
      return 0;
    }
    const std::size_t cut = cut_.find({part.data(), count});
    if (cut == std::string_view::npos) return 0;
    phase_ = Phase::body;
    std::memmove(part.data(), part.data() + cut, count - cut);
    return count - cut;
  }

  std::size_t read_body(std::span<char> room) {
    const std::size_t count = blocks_->read(room);
    if (count < room.size()) leave_range(Phase::tail);
    return count;
  }

  std::size_t read_tail(std::span<char> part) {
    const std::size_t count = blocks_->read(part);
    if (count == 0 || (std::exchange(head_ended_in_cr_, false) && part[0] == '\n')) {
      phase_ = Phase::done;
      return 0;
    }
    const std::size_t cut = cut_.find({part.data(), count});
    if (cut == std::string_view::npos) return count;
    phase_ = Phase::done;
    return cut;
  }

  void leave_range(Phase next) {
    summary_ = blocks_->summary();
    blocks_->lift_end();
    cut_.restart();
    head_ended_in_cr_ = phase_ == Phase::head;
    phase_ = next;
  }

  const RandomSource& file_;
  std::unique_ptr<BlockRanges> blocks_;
  CutFinder cut_;
  RangeSummary summary_;
  Phase phase_ = Phase::done;
  bool head_ended_in_cr_ = false;
};

}  // namespace
}  // namespace codecs

std::unique_ptr<RangeDecoder> make_record_decoder(const Codec& codec, const RandomSource& file,
                                                  std::optional<char> terminator,
                                                  const RangeOptions& options) {
  return std::make_unique<codecs::RecordRanges>(
      file, codecs::make_block_ranges(codec, file, options), terminator);
}

}  // namespace spillway
