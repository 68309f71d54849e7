#include "libsort/engine/merge_ahead.h"

#include "libsort/base/stage_time.h"

namespace spillway {
namespace {

// One merger more than threads keeps them busy while the reader empties one.
MergeLimits limits_of_mergers(const Plan& plan, const Extent& extent, std::size_t memory_bytes,
                              std::size_t overhead_bytes) {
  MergeLimits limits = plan.merge_limits(memory_bytes, plan.threads > 1 ? plan.codec_bytes : 0);
  limits.threads += plan.threads > 1 ? 1 : 0;
  limits.waiting_bytes_per_weight =
      static_cast<double>(extent.bytes + overhead_bytes * extent.records + 1) /
      static_cast<double>(extent.weight() + 1);
  return limits;
}

}  // namespace

MergeAhead::SliceMerger::SliceMerger(Context& context, SlicedMerge& merge, bool is_alone,
                                     const SliceBuffers& buffers)
    : own_workspace(is_alone ? Workspace() : context.store.make_workspace()),
      cursor(merge, is_alone ? context.workspace(0) : own_workspace, context.meter),
      buffer(buffers.make()) {}

MergeAhead::MergeAhead(Context& context, SlicedMerge& merge, std::size_t memory_bytes,
                       const SliceBuffers& buffers)
    : context_(context),
      sizing_(merge.split(
          limits_of_mergers(context.plan, merge.extent(), memory_bytes, buffers.overhead_bytes),
          context.meter)) {
  while (mergers_.size() < sizing_.threads) {
    free_.push_back(&mergers_.emplace_back(context, merge, sizing_.threads == 1, buffers));
  }
}

MergeAhead::SliceMerger* MergeAhead::next_slice() {
  own_slice_.reset();
  Team& team = context_.team;
  Team::Lock lock = team.lock();
  if (is_at_end_) return nullptr;
  if (current_ != nullptr) free_.push_back(std::exchange(current_, nullptr));
  team.wait(lock, [&] { return !ahead_.empty() || !is_claiming_; });
  if (!ahead_.empty()) {
    post_fills(lock);
    team.help_until(lock, 0, [&] { return ahead_.front()->is_ready; });
    current_ = ahead_.front();
    ahead_.pop_front();
    return current_;
  }
  // No slice is open, so only the end can refuse this claim.
  current_ = claim(lock);
  if (current_ == nullptr) {
    is_at_end_ = true;
    free_.clear();
    mergers_.clear();
    return nullptr;
  }
  post_fills(lock);
  lock.unlock();
  if (sizing_.threads > 1) own_slice_.emplace(&context_.meter.chain);
  current_->cursor.open_slice();
  return current_;
}

void MergeAhead::close() {
  own_slice_.reset();
  Team::Lock lock = context_.team.lock();
  is_at_end_ = true;
  context_.team.help_until(lock, 0, [&] {
    return posted_ == 0 && !is_claiming_ && std::ranges::all_of(ahead_, &SliceMerger::is_ready);
  });
}

// One at a time, so that mergers queue in the order of their slices. It never waits for memory,
// which only the reader may be able to free.
MergeAhead::SliceMerger* MergeAhead::claim(Team::Lock& lock) {
  SliceMerger* const merger = free_.back();
  free_.pop_back();
  is_claiming_ = true;
  lock.unlock();
  const bool has_slice = merger->cursor.claim_slice(false).has_value();
  lock.lock();
  is_claiming_ = false;
  merger->is_ready = false;
  if (!has_slice) free_.push_back(merger);
  return has_slice ? merger : nullptr;
}

void MergeAhead::post_fills(const Team::Lock& lock) {
  for (; posted_ < free_.size(); ++posted_) {
    context_.team.post(lock, [this](unsigned member) {
      const Activity activity(context_.meter.recorder, member, "output");
      const StageTime timed(SortStage::merging);
      fill_next();
    });
  }
}

void MergeAhead::fill_next() {
  Team::Lock lock = context_.team.lock();
  context_.team.wait(lock, [&] { return !is_claiming_; });
  --posted_;
  SliceMerger* const merger = is_at_end_ || free_.empty() ? nullptr : claim(lock);
  if (merger == nullptr) return;
  ahead_.push_back(merger);
  lock.unlock();
  merger->cursor.open_slice();
  merger->buffer->fill(merger->cursor, std::min(sizing_.waiting_bytes, kGiB));
  lock.lock();
  merger->is_ready = true;
}

}  // namespace spillway
