// Where copiers leave map outputs for the merging thread, and the account of the shuffle's memory.
//
//   used = reserved by copiers + held + queued for a merge or in one
//
// No setting can deadlock it. A reservation is at most the limit, so it fits once nothing is used.
// Copiers that hold one never wait. And when only finished outputs stand in a waiting copier's way,
// they are merged, however far below the thresholds they are.
#pragma once

#include <spillway/task.h>

#include <condition_variable>
#include <deque>
#include <set>

#include "libsort/engine/buffer/held_batch.h"
#include "libsort/engine/merge/run.h"
#include "libsort/mapreduce/shuffle/fetcher.h"
#include "libsort/mapreduce/shuffle/shuffle_plan.h"

namespace spillway::mapreduce {

// `map` is the lowest number of a map whose records it holds.
struct HeldOutput {
  std::size_t map = 0;
  HeldBatch records;
};
struct DiskOutput {
  std::size_t map = 0;
  std::unique_ptr<Run> run;
};

struct MergeInputs {
  const char* trigger = "";
  std::vector<HeldOutput> held;
  std::vector<DiskOutput> on_disk;

  [[nodiscard]] std::uint64_t memory_bytes() const;
  [[nodiscard]] std::vector<MergeLoad> run_loads() const;
  // Moves out those with these numbers.
  MergeInputs take(const char* why, std::span<const std::size_t> held_numbers,
                   std::span<const std::size_t> run_numbers);
};

// Thread-safe.
class Inbox final : public Fetcher::Stop {
 public:
  // Gives the memory back unless deliver() takes it.
  class Reservation {
   public:
    Reservation(Reservation&& other) noexcept
        : inbox_(std::exchange(other.inbox_, nullptr)), bytes_(other.bytes_) {}
    Reservation& operator=(Reservation&&) = delete;
    ~Reservation();

    // Never waits.
    bool grow_to(std::uint64_t bytes) { return bytes <= bytes_ || inbox_->grow(*this, bytes); }

   private:
    friend class Inbox;
    Reservation(Inbox& inbox, std::uint64_t bytes) : inbox_(&inbox), bytes_(bytes) {}

    Inbox* inbox_;
    std::uint64_t bytes_;
  };

  explicit Inbox(const ShufflePlan& plan) : plan_(plan), copiers_(plan.copiers) {}

  // For copiers. `plain_bytes` is an output's size as an IFile.
  [[nodiscard]] bool suits_memory(std::uint64_t plain_bytes) const {
    return plan_.suits_memory(plain_bytes);
  }
  // Nothing if there is no room and it may not wait, or if the shuffle has stopped.
  std::optional<Reservation> reserve(std::uint64_t plain_bytes, bool may_wait);
  void deliver(HeldOutput output, Reservation reservation, std::uint64_t plain_bytes);
  void deliver(DiskOutput output);
  void count_copies(int change);
  bool pause(std::chrono::milliseconds time) override;
  // The last call of each copier. A failure stops the shuffle.
  void leave(const std::exception_ptr& failure);

  // For the merging thread. Nothing once the copiers have left and no merge is due. Rethrows the
  // first failure of a copier.
  std::optional<MergeInputs> await_merge();
  void merged(DiskOutput result, std::uint64_t freed_bytes);
  MergeInputs take_rest();

  void stop();
  [[nodiscard]] bool has_stopped() const override { return has_stopped_; }
  [[nodiscard]] ShuffleStats stats() const;

 private:
  bool grow(Reservation& reservation, std::uint64_t bytes);
  void use(std::uint64_t bytes);
  MergeInputs take_held(const char* trigger);
  [[nodiscard]] bool is_stalled() const;

  const ShufflePlan& plan_;
  std::atomic<bool> has_stopped_ = false;

  mutable std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::size_t copiers_;
  std::exception_ptr failure_;
  std::uint64_t used_bytes_ = 0;
  std::uint64_t held_bytes_ = 0;
  std::size_t reservations_ = 0;
  std::multiset<std::uint64_t> wanted_bytes_;  // By the copiers that wait.
  double expansion_ = 1.25;  // Of the last large output, from an IFile to records with metadata.
  MergeInputs arrived_;
  std::deque<MergeInputs> due_;
  std::size_t copies_ = 0;
  ShuffleStats stats_;
};

}  // namespace spillway::mapreduce
