#include "libsort/sort/merge_ahead.h"

namespace spillway {

MergeAhead::Lane::Lane(Context& context, RangeMerge& merge, bool is_alone)
    : own_workspace(is_alone ? Workspace() : context.make_workspace()),
      cursor(merge, is_alone ? context.workspace(0) : own_workspace, context.meter),
      buffer(context.host.allocator) {}

MergeAhead::MergeAhead(Context& context, RangeMerge& merge, std::size_t memory_bytes)
    : context_(context),
      merge_(merge),
      lane_bytes_(merge.cursor_bytes() + context.plan.codec_bytes) {
  // One lane more than threads keeps them busy while the reader empties one. Fewer lanes have
  // larger buffers, and so may pay where more would waste too much on seeking.
  const unsigned threads = context.plan.threads;
  const Extent& extent = merge.extent();
  const double bytes_per_weight =  // With a margin for ranges that come out larger than planned.
      1.25 * static_cast<double>(extent.bytes + sizeof(Size) * extent.records + 1) /
      static_cast<double>(extent.weight() + 1);
  for (unsigned lanes = threads + 1; threads > 1 && lanes > 1; lanes = lanes * 2 / 3) {
    const std::size_t share_bytes = memory_bytes / lanes;
    if (share_bytes <= lane_bytes_) continue;
    const auto room = static_cast<double>(share_bytes - lane_bytes_);
    const std::uint64_t weight =
        merge.split({.threads = threads,
                     .buffered_weight = static_cast<std::uint64_t>(room / bytes_per_weight),
                     .sample_bytes = context.plan.sample_bytes},
                    context.workspace(0));
    if (merge.ranges() == 1) continue;
    lane_count_ = lanes;
    buffer_bytes_ = static_cast<std::size_t>(static_cast<double>(weight) * bytes_per_weight);
    break;
  }
  while (lanes_.size() < lane_count_) {
    free_.push_back(&lanes_.emplace_back(context, merge, lane_count_ == 1));
  }
}

bool MergeAhead::next_from_lanes(std::string_view& record) {
  for (;;) {
    if (current_ != nullptr && current_->overflow) {
      record = *std::exchange(current_->overflow, std::nullopt);
      rest_ = &current_->cursor;
      return true;
    }
    if (!move_to_next_range()) return false;
    if (at_ != end_) return next(record);
    if (rest_ != nullptr && rest_->next(record)) return true;
  }
}

bool MergeAhead::move_to_next_range() {
  Team& team = context_.team;
  Team::Lock lock = team.lock();
  rest_ = nullptr;
  if (current_ != nullptr) free_.push_back(std::exchange(current_, nullptr));
  if (!ahead_.empty()) {
    post_fills(lock);
    team.help_until(lock, 0, [&] { return ahead_.front()->is_ready; });
    current_ = ahead_.front();
    ahead_.pop_front();
    at_ = current_->buffer.data();
    end_ = at_ + current_->buffered_bytes;
    return true;
  }
  if (claimed_ == merge_.ranges()) {
    free_.clear();
    lanes_.clear();
    return false;
  }
  current_ = &claim(lock);
  post_fills(lock);
  lock.unlock();
  rest_ = &current_->cursor;
  rest_->open_range(current_->range);
  return true;
}

MergeAhead::Lane& MergeAhead::claim(const Team::Lock& /*lock*/) {
  Lane& lane = *free_.back();
  free_.pop_back();
  lane.range = claimed_++;
  lane.is_ready = false;
  return lane;
}

void MergeAhead::post_fills(const Team::Lock& lock) {
  for (; posted_ < std::min(free_.size(), merge_.ranges() - claimed_); ++posted_) {
    context_.team.post(lock, [this](unsigned member) {
      const Activity activity(context_.meter.recorder, member, "output");
      fill_next();
    });
  }
}

void MergeAhead::fill_next() {
  Team::Lock lock = context_.team.lock();
  --posted_;
  if (free_.empty() || claimed_ == merge_.ranges()) return;
  Lane& lane = *ahead_.emplace_back(&claim(lock));
  lock.unlock();
  fill(lane);
  lock.lock();
  lane.is_ready = true;
}

void MergeAhead::fill(Lane& lane) const {
  lane.buffer.resize(buffer_bytes_);
  lane.buffer.prefer_huge_pages();
  RangeCursor& cursor = lane.cursor;
  cursor.open_range(lane.range);
  char* out = lane.buffer.data();
  const char* const end = out + buffer_bytes_;
  for (std::string_view record; cursor.next(record);) {
    if (sizeof(Size) + record.size() > static_cast<std::size_t>(end - out)) {
      lane.overflow = record;
      break;
    }
    store(out, static_cast<Size>(record.size()));
    copy_with_slack(out + sizeof(Size), record.data(), record.size());
    out += sizeof(Size) + record.size();
    context_.team.throw_if_failed();
  }
  lane.buffered_bytes = out - lane.buffer.data();
}

}  // namespace spillway
