#include "libsort/engine/merge/folding_combiner.h"

#include <array>
#include <utility>

#include "libsort/base/bytes.h"

namespace spillway {
namespace {

// Records that no repeat follows pass as they are. Only the others are copied, and the last of
// each batch, whose repeats may be in the next.
class FoldingPass final : public Combiner::Pass {
 public:
  explicit FoldingPass(const FoldingCombiner& combiner) : combiner_(combiner) {}

  std::span<const SortedRecord> combine(std::span<SortedRecord>& records) override {
    std::size_t count = 0;
    std::size_t used_bytes = 0;
    while (!records.empty() && count < given_.size()) {
      const SortedRecord next = records.front();
      if (!is_open_) {
        records = records.subspan(1);
        if (records.empty() || records.front().repeats()) {
          open(next);
        } else {
          given_[count++] = next;
        }
      } else if (next.repeats() && combiner_.fold(kept_, next.bytes())) {
        records = records.subspan(1);
        keep_slack(kept_.size());
      } else {
        SortedRecord& folded = given_[count++] = close();
        // Without room for a copy, it stays where it is, and the next key has to wait.
        if (used_bytes + folded.size > kRoomBytes) break;
        copy_with_slack(&room_[used_bytes], folded.data, folded.size);
        folded.data = &room_[std::exchange(used_bytes, used_bytes + folded.size)];
      }
    }
    return {given_.data(), count};
  }

  std::span<const SortedRecord> finish() override {
    if (!is_open_) return {};
    given_[0] = close();
    return {given_.data(), 1};
  }

 private:
  static constexpr std::size_t kRoomBytes = 8 * kKiB;

  void keep_slack(std::size_t size) {
    if (kept_.capacity() < size + kSlackBytes) kept_.reserve(size + kSlackBytes);
  }

  void open(const SortedRecord& record) {
    kept_.clear();
    keep_slack(record.size);
    kept_ = record.bytes();
    code_ = record.code;
    is_open_ = true;
  }

  SortedRecord close() {
    is_open_ = false;
    return {kept_.data(), kept_.size(), code_};
  }

  const FoldingCombiner& combiner_;
  bool is_open_ = false;
  std::string kept_;
  Code code_ = 0;
  std::array<SortedRecord, kRecordsPerBatch> given_;
  std::array<char, kRoomBytes + kSlackBytes> room_;
};

}  // namespace

std::unique_ptr<Combiner::Pass> FoldingCombiner::begin() const {
  return std::make_unique<FoldingPass>(*this);
}

}  // namespace spillway
