#include "libsort/merge/sliced_merge.h"

#include <utility>

namespace spillway {

SlicedMerge::SlicedMerge(const MergeRules& rules, std::vector<const SortedInput*> inputs)
    : rules_(rules), inputs_(std::move(inputs)) {
  for (const SortedInput* input : inputs_) extent_ += input->extent();
}

const MergeSizing& SlicedMerge::split(MergeLimits limits, ChainMeter& meter) {
  if (rules_.limit < extent_.records) limits.threads = 1;
  MergeLoad load;
  for (const SortedInput* input : inputs_) load += input->load();
  // The index of a run that is out of order cannot cut it, and a file does not tell its records.
  if (rules_.may_be_disordered && (load.runs > 0 || rules_.limit != UINT64_MAX)) limits.threads = 1;
  sizing_ = size_merge(load, limits);
  const bool divides_keys =
      !rules_.combiner && !rules_.rewriter && !rules_.keeps_keys_whole && !rules_.may_be_disordered;
  if (sizing_.threads > 1) schedule_.emplace(inputs_, sizing_, divides_keys, meter);
  return sizing_;
}

MergeCursor::MergeCursor(SlicedMerge& merge, Workspace& workspace, Meter& meter)
    : merge_(merge),
      workspace_(workspace),
      meter_(meter),
      drops_(merge.rules_.combiner && merge.rules_.combiner->shortcut() == Repeats::drop),
      folds_(merge.rules_.combiner && !drops_),
      merger_(merge.rules_.schema) {}

// The sources go first: one may still be reading a block that the end of the slice would free.
MergeCursor::~MergeCursor() {
  sources_.clear();
  give_back_slice();
}

std::optional<std::size_t> MergeCursor::next_slice() {
  const std::optional<std::size_t> number = claim_slice(true);
  if (number) open_slice();
  return number;
}

std::optional<std::size_t> MergeCursor::claim_slice(bool may_wait) {
  if (merge_.schedule_) {
    slice_ = merge_.schedule_->claim(workspace_, may_wait);
  } else {
    slice_ = merge_.is_whole_claimed_.exchange(true) ? nullptr : &merge_.whole_;
  }
  return slice_ != nullptr ? std::optional(slice_->number) : std::nullopt;
}

void MergeCursor::open_slice() {
  while (sources_.size() < merge_.inputs_.size()) {
    const std::size_t number = sources_.size();
    sources_.push_back(
        merge_.inputs_[number]->open(workspace_, {number, merge_.sizing_.window_bytes}));
  }
  limit_ = merge_.rules_.limit;
  given_ = absorbed_ = 0;
  seek_sources();
  if (merge_.rules_.may_be_disordered && merge_.schedule_) confirm_slice();
  merger_.open(sources_);
}

void MergeCursor::seek_sources() {
  before_ = {};
  for (const std::unique_ptr<Source>& source : sources_) before_ += source->seek(*slice_);
}

void MergeCursor::confirm_slice() {
  const bool is_in_order = !slice_->upper || std::ranges::all_of(sources_, [&](const auto& source) {
    return source->lies_before(*slice_->upper);
  });
  if (!merge_.schedule_->confirm(*slice_, is_in_order)) seek_sources();
}

bool MergeCursor::fold_next(std::string_view& record) {
  if (merger_.at_end()) return end_slice();
  kept_ = merger_.top();
  for (merger_.pop();; merger_.pop(), ++absorbed_) {
    if (kept_.capacity() < kept_.size() + kSlackBytes) kept_.reserve(kept_.size() + kSlackBytes);
    if (!merger_.top_repeats() || !merge_.rules_.combiner->fold(kept_, merger_.top())) break;
  }
  record = kept_;
  ++given_;
  return true;
}

bool MergeCursor::end_slice() {
  limit_ = given_;
  if (slice_ != nullptr && merge_.rules_.combiner) {
    meter_.combiner_input_records += given_ + absorbed_;
    meter_.combiner_output_records += given_;
  }
  give_back_slice();
  return false;
}

void MergeCursor::give_back_slice() noexcept {
  Slice* const slice = std::exchange(slice_, nullptr);
  if (slice != nullptr && merge_.schedule_) merge_.schedule_->finish(*slice);
}

}  // namespace spillway
