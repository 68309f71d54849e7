// The accounts behind a MemoryBudget. A sorter's memory is of three kinds:
//
//   pinned      Its working buffers. They are enough to read it from disk, and nothing frees them.
//   spillable   Records in its ring. The ring is address space that costs memory only as it fills,
//               so each may be as large as the whole budget.
//   merging     Lent to a merge of runs. Taking it back costs a pass, so that is the last resort.
//
// Invariant: what sorters pin beyond kLeastPinnedBytes each is at most a quarter of the budget,
// unless their options demand more. Three quarters may be pinned in all, so a sorter is admitted
// for every 2 * kLeastPinnedBytes. The last quarter keeps spills from becoming tiny.
#pragma once

#include <spillway/host.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "libsort/engine/plan.h"

namespace spillway::detail {

// Thread-safe.
class Account {
 public:
  // `free` gives up all that is not pinned, if it can, and returns how much that was.
  explicit Account(std::function<std::size_t()> free) : free_(std::move(free)) {}

  // Calls that, unless the account is closed. A failure closes it.
  std::size_t reclaim();
  // Waits for a reclaim() that is under way.
  void close();

  void set_use(std::size_t spillable_bytes, std::size_t merging_bytes = 0) {
    spillable_bytes_ = spillable_bytes;
    merging_bytes_ = merging_bytes;
  }

 private:
  friend class Ledger;

  const std::function<std::size_t()> free_;
  std::mutex reclaiming_;
  std::atomic<bool> is_open_ = true;
  std::atomic<std::size_t> spillable_bytes_ = 0;
  std::atomic<std::size_t> merging_bytes_ = 0;
  std::size_t pinned_bytes_ = 0;  // Guarded by the ledger's lock.
};

// Thread-safe.
class Ledger {
 public:
  static constexpr std::size_t kLeastPinnedBytes = 4 * kMiB;

  explicit Ledger(std::size_t total_bytes) : total_bytes_(total_bytes) {}
  static Ledger& of(const MemoryBudget& budget) { return *budget.ledger_; }

  [[nodiscard]] std::size_t total_bytes() const { return total_bytes_; }
  [[nodiscard]] std::size_t used_bytes() const;

  // Pins as much as `choose` returns. The entry goes with remove().
  void add(const std::shared_ptr<Account>& account,
           const std::function<std::size_t(const SharedRoom&)>& choose);
  void remove(const Account& account);

  // What one more merge may borrow. The rest is for the sorters that its output may go to.
  [[nodiscard]] std::size_t lendable_bytes() const;
  // For a reader that cannot give a loan back: pins up to `most_bytes` more, and returns how much.
  std::size_t pin_more(Account& account, std::size_t most_bytes);

  // Reclaims from others than `spared` until all fits. The caller must hold no lock that reclaiming
  // needs, and no turn, of any sorter.
  void settle(const Account* spared = nullptr);

 private:
  using Lock = std::lock_guard<std::mutex>;
  struct Sums {
    std::size_t pinned_bytes = 0;
    std::size_t merging_bytes = 0;
    std::size_t used_bytes = 0;
    std::size_t pinnable_bytes = 0;
    std::size_t spare_bytes = 0;  // Of those, what no later sorter is promised.
  };

  [[nodiscard]] Sums sums(const Lock& lock) const;
  [[nodiscard]] std::shared_ptr<Account> choose_victim(const Account* spared,
                                                       std::span<const Account* const> tried) const;

  const std::size_t total_bytes_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Account>> accounts_;
};

}  // namespace spillway::detail
