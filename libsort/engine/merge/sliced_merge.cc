#include "libsort/engine/merge/sliced_merge.h"

#include <utility>

#include "libsort/engine/merge/slice_cutter.h"
#include "libsort/engine/merge/stream_cutter.h"

namespace spillway {

SlicedMerge::SlicedMerge(const MergeRules& rules, std::vector<const SortedInput*> inputs)
    : rules_(rules), inputs_(std::move(inputs)) {
  for (const SortedInput* input : inputs_) extent_ += input->extent();
}

// The index of a run that is out of order cannot cut it, and a file does not tell its records. One
// input that has to be read as a stream makes streams of all.
MergeLoad SlicedMerge::load() const {
  MergeLoad load;
  for (const SortedInput* input : inputs_) load += input->load();
  if (load.streams > 0 ||
      (rules_.may_be_disordered && (load.runs > 0 || rules_.limit != UINT64_MAX)))
    load.streams = inputs_.size();
  return load;
}

bool SlicedMerge::may_pay_to_slice(const MergeLoad& load) const {
  constexpr std::uint64_t kLeastRecords = 1 << 14;
  const auto is_of_unknown_size = [](const SortedInput* input) {
    return input->extent().weight() == 0;
  };
  return !rules_.is_one_slice && rules_.limit >= kLeastRecords &&
         (load.streams == 0 || load.weight >= 256 * kKiB ||
          std::ranges::any_of(inputs_, is_of_unknown_size));
}

const MergeSizing& SlicedMerge::split(MergeLimits limits, Meter& meter) {
  const MergeLoad all = load();
  if (!may_pay_to_slice(all)) limits.threads = 1;
  if (rules_.limit < extent_.records)
    limits.wanted_share = static_cast<double>(rules_.limit) / static_cast<double>(extent_.records);
  const auto run = std::ranges::find_if(inputs_, &SortedInput::as_run);
  if (run != inputs_.end()) limits.pace = (*run)->as_run()->store().devices().pace();
  sizing_ = size_merge(all, limits);
  whole_.runs = all.runs;
  whole_.ahead_blocks = sizing_.ahead_blocks;
  while (sizing_.stream_block_bytes > 0 && streams_.size() < inputs_.size()) {
    streams_.emplace_back(*inputs_[streams_.size()], whole_, stream_blocks_, meter.chain, sizing_,
                          streams_.size());
  }
  if (sizing_.threads > 1) {
    schedule_.emplace(inputs_, sizing_, std::bind_front(&SlicedMerge::make_cutter, this),
                      rules_.limit, meter);
  }
  return sizing_;
}

std::unique_ptr<Cutter> SlicedMerge::make_cutter(Workspace& workspace) {
  if (!streams_.empty())
    return std::make_unique<StreamCutter>(streams_, rules_.schema, sizing_.slice_blocks);
  const bool divides_keys = !rules_.looks_at_repeats() && !rules_.may_be_disordered;
  return std::make_unique<SliceCutter>(inputs_, sizing_, divides_keys, workspace);
}

std::unique_ptr<Source> SlicedMerge::open(std::size_t number, Workspace& workspace) {
  return streams_.empty() ? inputs_[number]->open(workspace, {number, sizing_.window_bytes})
                          : streams_[number].open(rules_.schema);
}

void SlicedMerge::start_at(const KeyPrefix& key, Workspace& workspace) {
  whole_.lower = Cut{key};
  for (const SortedInput* input : inputs_) {
    const Run* const run = input->as_run();
    whole_.parts.push_back(run != nullptr ? run->part_from(key, workspace) : RunPart());
  }
}

MergeCursor::MergeCursor(SlicedMerge& merge, Workspace& workspace, Meter& meter)
    : merge_(merge),
      workspace_(workspace),
      meter_(meter),
      merger_(merge.rules_.schema, merge.inputs_,
              {merge.sizing_.round_records, merge.rules_.looks_at_repeats(), workspace.allocator}) {
}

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
  while (sources_.size() < merge_.inputs_.size())
    sources_.push_back(merge_.open(sources_.size(), workspace_));
  limit_ = slice_->limit;
  given_ = combined_ = 0;
  unread_ = uncombined_ = {};
  if (merge_.rules_.combiner != nullptr) combiner_ = merge_.rules_.combiner->begin();
  seek_sources();
  if (merge_.rules_.may_be_disordered && merge_.schedule_ && merge_.streams_.empty())
    confirm_slice();
  is_in_last_slice_ = !slice_->upper;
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

std::span<const SortedRecord> MergeCursor::take() {
  std::span<const SortedRecord> records;
  if (slice_ != nullptr && given_ < limit_)
    records = combiner_ ? take_combined() : merger_.take(limit_ - given_);
  given_ += records.size();
  if (records.empty()) end_slice();
  return records;
}

std::span<const SortedRecord> MergeCursor::take_combined() {
  std::span<const SortedRecord> records;
  while (records.empty()) {
    if (uncombined_.empty() && (uncombined_ = merger_.take(limit_ - given_)).empty())
      return combiner_->finish();
    combined_ += uncombined_.size();
    records = combiner_->combine(uncombined_);
    combined_ -= uncombined_.size();
  }
  return records.first(std::min<std::uint64_t>(records.size(), limit_ - given_));
}

void MergeCursor::end_slice() {
  if (slice_ == nullptr) return;
  merge_.given_ += given_;
  if (combiner_) {
    meter_.combiner_input_records += combined_;
    meter_.combiner_output_records += given_;
  }
  give_back_slice();
}

void MergeCursor::give_back_slice() noexcept {
  Slice* const slice = std::exchange(slice_, nullptr);
  if (slice != nullptr && merge_.schedule_)
    merge_.schedule_->finish(*slice, given_, minus(combined_, given_));
}

}  // namespace spillway
