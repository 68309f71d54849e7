#include "libsort/mapreduce/shuffle/inbox.h"

namespace spillway::mapreduce {
namespace {

constexpr std::uint64_t kPaddingBytes = 12 * kKiB;  // The last pages of a HeldBatch.

}  // namespace

std::uint64_t MergeInputs::memory_bytes() const {
  std::uint64_t bytes = 0;
  for (const HeldOutput& output : held) bytes += output.records.memory_bytes();
  return bytes;
}

std::vector<MergeLoad> MergeInputs::run_loads() const {
  std::vector<MergeLoad> loads;
  loads.reserve(on_disk.size());
  for (const DiskOutput& output : on_disk) loads.push_back(output.run->load());
  return loads;
}

MergeInputs MergeInputs::take(const char* why, std::span<const std::size_t> held_numbers,
                              std::span<const std::size_t> run_numbers) {
  return {why, take_numbered(held, held_numbers), take_numbered(on_disk, run_numbers)};
}

Inbox::Reservation::~Reservation() {
  if (inbox_ == nullptr) return;
  const std::lock_guard lock(inbox_->mutex_);
  inbox_->used_bytes_ -= bytes_;
  --inbox_->reservations_;
  inbox_->changed_.notify_all();
}

void Inbox::use(std::uint64_t bytes) {
  used_bytes_ += bytes;
  stats_.peak_memory_bytes = std::max(stats_.peak_memory_bytes, used_bytes_);
}

std::optional<Inbox::Reservation> Inbox::reserve(std::uint64_t plain_bytes, bool may_wait) {
  std::unique_lock lock(mutex_);
  const auto expected = static_cast<std::uint64_t>(static_cast<double>(plain_bytes) * expansion_);
  const std::uint64_t bytes =
      std::min({expected + kPaddingBytes, plan_.limit_bytes, kMaxRecordBytes});
  const auto fits = [&] { return used_bytes_ + bytes <= plan_.limit_bytes; };
  if (!fits() && may_wait) {
    const auto wish = wanted_bytes_.insert(bytes);
    changed_.notify_all();
    changed_.wait(lock, [&] { return has_stopped_ || fits(); });
    wanted_bytes_.erase(wish);
  }
  if (!fits()) return std::nullopt;
  use(bytes);
  ++reservations_;
  return Reservation(*this, bytes);
}

bool Inbox::grow(Reservation& reservation, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t more = bytes - reservation.bytes_;
  if (bytes > kMaxRecordBytes || used_bytes_ + more > plan_.limit_bytes) return false;
  use(more);
  reservation.bytes_ = bytes;
  return true;
}

void Inbox::deliver(HeldOutput output, Reservation reservation, std::uint64_t plain_bytes) {
  const std::uint64_t bytes = output.records.memory_bytes();
  const std::lock_guard lock(mutex_);
  reservation.bytes_ -= bytes;  // Its destructor gives back the rest, and wakes everyone.
  ++stats_.outputs_to_memory;
  if (plain_bytes > 4 * kPaddingBytes) {
    expansion_ = 1.05 * static_cast<double>(bytes) / static_cast<double>(plain_bytes);
  }
  if (bytes == 0) return;
  held_bytes_ += bytes;
  arrived_.held.push_back(std::move(output));
  if (const char* const trigger = plan_.memory_trigger(held_bytes_, arrived_.held.size())) {
    due_.push_back(take_held(trigger));
  }
}

void Inbox::deliver(DiskOutput output) {
  const std::lock_guard lock(mutex_);
  ++stats_.outputs_to_disk;
  if (output.run->extent().records > 0) arrived_.on_disk.push_back(std::move(output));
  changed_.notify_all();
}

void Inbox::count_copies(int change) {
  const std::lock_guard lock(mutex_);
  stats_.peak_copies = std::max(stats_.peak_copies, copies_ += change);
}

bool Inbox::pause(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  return !changed_.wait_for(lock, time, [&] { return has_stopped_.load(); });
}

void Inbox::leave(const std::exception_ptr& failure) {
  const std::lock_guard lock(mutex_);
  --copiers_;
  if (failure && !has_stopped_.exchange(true)) failure_ = failure;
  changed_.notify_all();
}

void Inbox::stop() {
  const std::lock_guard lock(mutex_);
  has_stopped_ = true;
  changed_.notify_all();
}

MergeInputs Inbox::take_held(const char* trigger) {
  held_bytes_ = 0;
  return {trigger, std::exchange(arrived_.held, {})};
}

bool Inbox::is_stalled() const {
  return reservations_ == 0 && !arrived_.held.empty() && !wanted_bytes_.empty() &&
         used_bytes_ + *wanted_bytes_.begin() > plan_.limit_bytes;
}

std::optional<MergeInputs> Inbox::await_merge() {
  for (std::unique_lock lock(mutex_);; changed_.wait(lock)) {
    if (failure_) std::rethrow_exception(failure_);
    if (!due_.empty()) {
      MergeInputs inputs = std::move(due_.front());
      due_.pop_front();
      return inputs;
    }
    if (is_stalled()) return take_held("stall");
    if (plan_.merges_on_disk(arrived_.on_disk.size())) {
      return arrived_.take("disk", {},
                           lightest_runs(arrived_.run_loads(), plan_.factor, plan_.merge_limits()));
    }
    if (copiers_ == 0) return std::nullopt;
  }
}

void Inbox::merged(DiskOutput result, std::uint64_t freed_bytes) {
  const std::lock_guard lock(mutex_);
  used_bytes_ -= freed_bytes;
  arrived_.on_disk.push_back(std::move(result));
  changed_.notify_all();
}

MergeInputs Inbox::take_rest() {
  const std::lock_guard lock(mutex_);
  return std::exchange(arrived_, {});
}

ShuffleStats Inbox::stats() const {
  const std::lock_guard lock(mutex_);
  ShuffleStats stats = stats_;
  stats.memory_limit_bytes = plan_.limit_bytes;
  return stats;
}

}  // namespace spillway::mapreduce
