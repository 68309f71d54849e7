#include "libsort/engine/merge/slice_schedule.h"

namespace spillway {

SliceSchedule::SliceSchedule(std::span<const SortedInput* const> inputs, const MergeSizing& sizing,
                             bool divides_keys, ChainMeter& meter)
    : inputs_(inputs), sizing_(sizing), divides_keys_(divides_keys), meter_(meter) {
  for (const SortedInput* input : inputs) {
    if (const Run* const run = input->as_run()) store_ = &run->store();
  }
}

bool SliceSchedule::can_prepare() const {
  const std::size_t ahead = store_ != nullptr && store_->reads_ahead() ? sizing_.slices_ahead : 0;
  if (is_preparing_ || admitted_ - claimed_ > ahead) return false;
  if (!unadmitted_) return !is_all_cut_;
  return finished_ == admitted_ ||
         held_blocks_ + unadmitted_->new_blocks + unadmitted_->rest_blocks <= sizing_.pool_blocks;
}

Slice* SliceSchedule::claim(Workspace& workspace, bool may_wait) {
  Monitor::Lock lock(monitor_);
  const auto is_stuck = [&] {
    return !is_preparing_ && (!may_wait || (is_all_cut_ && !unadmitted_));
  };
  for (;;) {
    monitor_.wait(lock, [&] {
      return failure_ || is_cut_short_ || can_prepare() || has_ready() || is_stuck();
    });
    if (failure_) std::rethrow_exception(failure_);
    if (is_cut_short_) return nullptr;
    if (!can_prepare()) break;
    prepare(lock, workspace);
  }
  if (!has_ready()) return nullptr;
  return &entries_[claimed_++ - entries_.front()->slice.number]->slice;
}

void SliceSchedule::prepare(Monitor::Lock& lock, Workspace& workspace) {
  is_preparing_ = true;
  const bool admits = unadmitted_ != nullptr;
  lock.unlock();
  try {
    {
      const ChainMeter::Task task(meter_);
      const ChainMeter::Exclusive preparing(&meter_, ChainMeter::Section::schedule);
      if (admits) {
        admit(*unadmitted_);
      } else {
        unadmitted_ = cut(workspace);
      }
    }
    lock.lock();
    if (admits) {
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
  if (!cutter_) cutter_.emplace(inputs_, sizing_, divides_keys_, workspace);
  auto entry = std::make_unique<Entry>();
  Slice& slice = entry->slice;
  cutter_->cut(slice, workspace);
  entry->passed = cutter_->passed();
  is_all_cut_ = cutter_->at_end();
  if (is_all_cut_) cutter_.reset();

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

void SliceSchedule::finish(Slice& slice) noexcept {
  slice.parts = std::vector<RunPart>();
  std::vector<Run::Place> passed;
  {
    const Monitor::Lock lock(monitor_);
    Entry& entry = *entries_[slice.number - entries_.front()->slice.number];
    entry.is_done = true;
    held_blocks_ -= entry.rest_blocks;
    ++finished_;
    has_gap_ |= slice.number >= confirmed_;
    for (; !entries_.empty() && entries_.front()->is_done; entries_.pop_front()) {
      passed = std::move(entries_.front()->passed);
    }
    if (!entries_.empty()) entries_.front()->slice.is_oldest = true;
  }
  for (std::size_t i = 0; i < passed.size(); ++i) {
    if (passed[i].segment != nullptr) inputs_[i]->as_run()->free_before(passed[i]);
  }
}

}  // namespace spillway
