#include "libsort/sort/merge_ahead.h"

namespace spillway {
namespace {

// One lane more than threads keeps them busy while the reader empties one.
MergeLimits limits_of_lanes(const Plan& plan, const Extent& extent, std::size_t memory_bytes,
                            std::size_t head_bytes) {
  MergeLimits limits = plan.merge_limits(memory_bytes, plan.threads > 1 ? plan.codec_bytes : 0);
  limits.threads += plan.threads > 1 ? 1 : 0;
  limits.waiting_bytes_per_weight =
      static_cast<double>(extent.bytes + head_bytes * extent.records + 1) /
      static_cast<double>(extent.weight() + 1);
  return limits;
}

}  // namespace

MergeAhead::Lane::Lane(Context& context, SlicedMerge& merge, bool is_alone)
    : own_workspace(is_alone ? Workspace() : context.store.make_workspace()),
      cursor(merge, is_alone ? context.workspace(0) : own_workspace, context.meter),
      buffer(context.host.allocator) {}

MergeAhead::MergeAhead(Context& context, SlicedMerge& merge, std::size_t memory_bytes)
    : context_(context),
      sizing_(merge.split(limits_of_lanes(context.plan, merge.extent(), memory_bytes, sizeof(Head)),
                          context.meter.chain)) {
  while (lanes_.size() < sizing_.threads) {
    free_.push_back(&lanes_.emplace_back(context, merge, sizing_.threads == 1));
  }
}

bool MergeAhead::next_from_lanes(std::string_view& record) {
  for (;;) {
    if (current_ != nullptr && current_->overflow) {
      record = *std::exchange(current_->overflow, std::nullopt);
      rest_ = &current_->cursor;
      return true;
    }
    if (!move_to_next_slice()) return false;
    if (at_ != end_) return next(record);
    if (rest_ != nullptr && rest_->next(record)) return true;
  }
}

bool MergeAhead::move_to_next_slice() {
  Team& team = context_.team;
  Team::Lock lock = team.lock();
  rest_ = nullptr;
  if (is_at_end_) return false;
  if (current_ != nullptr) free_.push_back(std::exchange(current_, nullptr));
  team.wait(lock, [&] { return !ahead_.empty() || !is_claiming_; });
  if (!ahead_.empty()) {
    post_fills(lock);
    team.help_until(lock, 0, [&] { return ahead_.front()->is_ready; });
    current_ = ahead_.front();
    ahead_.pop_front();
    at_ = current_->buffer.data();
    end_ = at_ + current_->buffered_bytes;
    return true;
  }
  // No slice is open, so only the end can refuse this claim.
  current_ = claim(lock);
  if (current_ == nullptr) {
    is_at_end_ = true;
    free_.clear();
    lanes_.clear();
    return false;
  }
  post_fills(lock);
  lock.unlock();
  rest_ = &current_->cursor;
  rest_->open_slice();
  return true;
}

// One at a time, so that lanes queue in the order of their slices. It never waits for memory,
// which only the reader may be able to free.
MergeAhead::Lane* MergeAhead::claim(Team::Lock& lock) {
  Lane* const lane = free_.back();
  free_.pop_back();
  is_claiming_ = true;
  lock.unlock();
  const bool has_slice = lane->cursor.claim_slice(false).has_value();
  lock.lock();
  is_claiming_ = false;
  lane->is_ready = false;
  if (!has_slice) free_.push_back(lane);
  return has_slice ? lane : nullptr;
}

void MergeAhead::post_fills(const Team::Lock& lock) {
  for (; posted_ < free_.size(); ++posted_) {
    context_.team.post(lock, [this](unsigned member) {
      const Activity activity(context_.meter.recorder, member, "output");
      fill_next();
    });
  }
}

void MergeAhead::fill_next() {
  Team::Lock lock = context_.team.lock();
  context_.team.wait(lock, [&] { return !is_claiming_; });
  --posted_;
  Lane* const lane = free_.empty() ? nullptr : claim(lock);
  if (lane == nullptr) return;
  ahead_.push_back(lane);
  lock.unlock();
  fill(*lane);
  lock.lock();
  lane->is_ready = true;
}

void MergeAhead::fill(Lane& lane) const {
  const ChainMeter::Task task(context_.meter.chain);
  const std::size_t buffer_bytes = std::min(sizing_.waiting_bytes, kGiB);
  lane.buffer.resize(buffer_bytes);
  lane.buffer.prefer_huge_pages();
  MergeCursor& cursor = lane.cursor;
  cursor.open_slice();
  char* out = lane.buffer.data();
  const char* const end = out + buffer_bytes;
  for (std::string_view record; cursor.next(record);) {
    if (sizeof(Head) + record.size() > static_cast<std::size_t>(end - out)) {
      lane.overflow = record;
      break;
    }
    store(out, static_cast<Head>(2 * record.size() + (cursor.repeats() ? 1 : 0)));
    copy_with_slack(out + sizeof(Head), record.data(), record.size());
    out += sizeof(Head) + record.size();
    context_.team.throw_if_failed();
  }
  lane.buffered_bytes = out - lane.buffer.data();
}

}  // namespace spillway
