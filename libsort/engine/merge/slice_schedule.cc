#include "libsort/engine/merge/slice_schedule.h"

namespace spillway {

SliceSchedule::SliceSchedule(std::span<const SortedInput* const> inputs, const MergeSizing& sizing,
                             CutterFactory make_cutter, std::uint64_t limit, Meter& meter)
    : inputs_(inputs),
      sizing_(sizing),
      make_cutter_(std::move(make_cutter)),
      limit_(limit),
      meter_(meter) {
  for (const SortedInput* input : inputs) {
    if (input->as_run() == nullptr) continue;
    store_ = &input->as_run()->store();
    ++runs_;
  }
}

bool SliceSchedule::is_within_limit(const Entry& entry) const {
  return limit_ == UINT64_MAX || entry.outcome.most_records - dropped_ < limit_;
}

bool SliceSchedule::has_ready() const {
  return claimed_ < admitted_ && (finished_ == claimed_ || is_within_limit(entry(claimed_)));
}

bool SliceSchedule::can_prepare() const {
  if (is_preparing_ || (!entries_.empty() && !is_within_limit(*entries_.back()))) return false;
  const std::size_t unclaimed = admitted_ - claimed_;
  const bool reads_further = ahead_blocks_ > 0 && (unclaimed <= sizing_.slices_ahead ||
                                                   held_blocks_ < 2 * runs_ + ahead_blocks_);
  if (unclaimed > 0 && !reads_further) return false;
  if (!unadmitted_) return !is_all_cut_;
  return finished_ == admitted_ ||
         held_blocks_ + unadmitted_->new_blocks + unadmitted_->rest_blocks <=
             sizing_.pool_blocks + sizing_.ahead_blocks;
}

Slice* SliceSchedule::claim(Workspace& workspace, bool may_wait) {
  Monitor::Lock lock(monitor_);
  const auto is_stuck = [&] {
    return !is_preparing_ && (!may_wait || (is_all_cut_ && !unadmitted_ && claimed_ == admitted_));
  };
  for (;;) {
    monitor_.wait(lock, [&] {
      return failure_ || is_cut_short_ || !chores_.empty() || can_prepare() || has_ready() ||
             is_stuck();
    });
    if (failure_) std::rethrow_exception(failure_);
    if (is_cut_short_) return nullptr;
    if (can_prepare() && (chores_.empty() || unadmitted_)) {
      prepare(lock, workspace);
    } else if (has_ready()) {
      break;
    } else if (!chores_.empty()) {
      do_chore(lock);
    } else {
      return nullptr;
    }
  }
  Entry& claimed = entry(claimed_++);
  if (!is_within_limit(claimed)) claimed.slice.limit = limit_ - given_;
  return &claimed.slice;
}

void SliceSchedule::do_chore(Monitor::Lock& lock) {
  const std::function<void()> chore = std::move(chores_.front());
  chores_.pop_front();
  lock.unlock();
  {
    const ChainMeter::Task task(&meter_.chain);
    chore();
  }
  lock.lock();
}

void SliceSchedule::prepare(Monitor::Lock& lock, Workspace& workspace) {
  is_preparing_ = true;
  const bool admits = unadmitted_ != nullptr;
  lock.unlock();
  try {
    {
      const ChainMeter::Task task(&meter_.chain);
      const ChainMeter::Exclusive preparing(meter_.cutting);
      if (admits) {
        admit(*unadmitted_);
      } else {
        unadmitted_ = cut(workspace);
      }
    }
    lock.lock();
    if (admits) {
      std::ranges::move(unadmitted_->outcome.chores, std::back_inserter(chores_));
      unadmitted_->slice.number = admitted_;
      unadmitted_->slice.is_oldest = entries_.empty();
      entries_.push_back(std::move(unadmitted_));
      ++admitted_;
    }
  } catch (...) {
    if (!lock) lock.lock();
    failure_ = std::current_exception();
  }
  is_preparing_ = false;
}

std::unique_ptr<SliceSchedule::Entry> SliceSchedule::cut(Workspace& workspace) {
  if (!cutter_) cutter_ = make_cutter_(workspace);
  auto entry = std::make_unique<Entry>();
  Slice& slice = entry->slice;
  entry->outcome = cutter_->cut(slice, workspace);
  is_all_cut_ = !slice.upper;
  if (is_all_cut_) cutter_.reset();
  ahead_blocks_ = store_ != nullptr && !slice.parts.empty() ? store_->read_ahead_blocks(runs_) : 0;

  slice.rest_depth = sizing_.pool_blocks >= (2 * sizing_.threads + 1) * slice.parts.size() ? 2 : 1;
  for (const RunPart& part : slice.parts) {
    entry->rest_blocks += part.rest ? slice.rest_depth : 0;
    for (const std::shared_ptr<SharedBlock>& shared : part.shared) {
      entry->new_blocks += shared->counted_in == nullptr ? 1 : 0;
    }
  }
  return entry;
}

void SliceSchedule::admit(Entry& entry) {
  held_blocks_ += entry.rest_blocks;
  for (const RunPart& part : entry.slice.parts) {
    for (const std::shared_ptr<SharedBlock>& shared : part.shared) {
      if (shared->counted_in != nullptr) continue;
      shared->counted_in = &held_blocks_;
      ++held_blocks_;
      shared->block.read_ahead();
    }
  }
  if (store_ != nullptr) store_->submit();
}

bool SliceSchedule::confirm(Slice& slice, bool is_in_order) {
  Monitor::Lock lock(monitor_);
  monitor_.wait(lock, [&] { return confirmed_ == slice.number || is_cut_short_ || has_gap_; });
  if (is_cut_short_ || confirmed_ != slice.number) {
    is_cut_short_ = true;
    slice.upper = slice.lower;
    return false;
  }
  ++confirmed_;
  if (!is_in_order) slice.upper.reset();
  is_cut_short_ = !is_in_order;
  return is_in_order;
}

void SliceSchedule::finish(Slice& slice, std::uint64_t given, std::uint64_t dropped) noexcept {
  slice.parts = std::vector<RunPart>();
  slice.stream_blocks.clear();
  std::vector<Run::Place> passed;
  {
    const Monitor::Lock lock(monitor_);
    Entry& ended = entry(slice.number);
    ended.is_done = true;
    held_blocks_ -= ended.rest_blocks;
    given_ += given;
    dropped_ += dropped;
    is_cut_short_ |= given == slice.limit;
    ++finished_;
    has_gap_ |= slice.number >= confirmed_;
    for (; !entries_.empty() && entries_.front()->is_done; entries_.pop_front()) {
      passed = std::move(entries_.front()->outcome.passed);
    }
    if (!entries_.empty()) entries_.front()->slice.is_oldest = true;
  }
  for (std::size_t i = 0; i < passed.size(); ++i) {
    if (passed[i].segment != nullptr) inputs_[i]->as_run()->free_before(passed[i]);
  }
}

}  // namespace spillway
