// The accounts behind a MemoryBudget.
//
// A sorter's ring is address space that costs memory only as it fills, so each may be as large as
// the whole budget, and the ledger only has to watch: when the sum is too much, the fullest ring is
// spilled. What no spill frees is pinned: a sorter's working buffers, and all that it holds for its
// last merge. A quarter of the budget is never pinned, so that spills do not become tiny.
#pragma once

#include <spillway/host.h>

#include <atomic>
#include <mutex>
#include <vector>

namespace spillway::detail {

// Thread-safe.
class Account {
 public:
  // `spill` empties the ring, and returns the bytes that this freed.
  explicit Account(std::function<std::size_t()> spill) : spill_(std::move(spill)) {}

  // Calls that, unless the account is closed. A failure closes it.
  std::size_t reclaim();
  // Waits for a reclaim() that is under way.
  void close();

  void set_ring_bytes(std::size_t bytes) { ring_bytes_ = bytes; }

 private:
  friend class Ledger;

  const std::function<std::size_t()> spill_;
  std::mutex reclaiming_;
  std::atomic<bool> is_open_ = true;
  std::atomic<std::size_t> ring_bytes_ = 0;
  // Guarded by the ledger's lock.
  std::size_t pinned_bytes_ = 0;
  bool pins_ring_ = false;
};

// Thread-safe.
class Ledger {
 public:
  struct Offer {
    std::size_t pinnable_bytes = 0;
    std::size_t unpinned_bytes = 0;
  };

  explicit Ledger(std::size_t total_bytes) : total_bytes_(total_bytes) {}
  static Ledger& of(const MemoryBudget& budget) { return *budget.ledger_; }

  [[nodiscard]] std::size_t total_bytes() const { return total_bytes_; }
  [[nodiscard]] std::size_t used_bytes() const;

  // Pins as much as `choose` takes of what is offered. The entry goes with remove().
  void add(const std::shared_ptr<Account>& account,
           const std::function<std::size_t(const Offer&)>& choose);
  void remove(const Account& account);

  // For a closed account: pins what its merges may use, its ring included, and returns that.
  std::size_t pin_for_merging(Account& account, std::size_t most_bytes);
  void unpin_all_but(Account& account, std::size_t bytes);

  // Spills rings until all fits. The caller must hold no lock and no turn of any sorter.
  void settle();

 private:
  using Lock = std::lock_guard<std::mutex>;

  [[nodiscard]] Offer offer(const Lock& lock) const;
  [[nodiscard]] std::size_t used_bytes(const Lock& lock) const;
  [[nodiscard]] std::shared_ptr<Account> choose_victim() const;

  const std::size_t total_bytes_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Account>> accounts_;
};

}  // namespace spillway::detail
