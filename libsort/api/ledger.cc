#include "libsort/api/ledger.h"

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"

namespace spillway {
namespace detail {

std::size_t Account::reclaim() {
  const std::lock_guard lock(reclaiming_);
  if (!is_open_) return 0;
  try {
    const std::size_t freed_bytes = spill_();
    ring_bytes_ = 0;
    return freed_bytes;
  } catch (...) {
    is_open_ = false;
    throw;
  }
}

void Account::close() {
  const std::lock_guard lock(reclaiming_);
  is_open_ = false;
}

std::size_t Ledger::used_bytes() const { return used_bytes(Lock(mutex_)); }

std::size_t Ledger::used_bytes(const Lock& /*lock*/) const {
  std::size_t bytes = 0;
  for (const auto& account : accounts_) {
    const std::size_t ring_bytes = account->ring_bytes_;
    bytes += account->pins_ring_ ? std::max(account->pinned_bytes_, ring_bytes)
                                 : account->pinned_bytes_ + ring_bytes;
  }
  return bytes;
}

Ledger::Offer Ledger::offer(const Lock& /*lock*/) const {
  std::size_t pinned_bytes = 0;
  for (const auto& account : accounts_) pinned_bytes += account->pinned_bytes_;
  return {total_bytes_ / 4 * 3 - pinned_bytes, total_bytes_ - pinned_bytes};
}

void Ledger::add(const std::shared_ptr<Account>& account,
                 const std::function<std::size_t(const Offer&)>& choose) {
  const Lock lock(mutex_);
  const Offer offered = offer(lock);
  account->pinned_bytes_ = choose(offered);
  if (account->pinned_bytes_ > offered.pinnable_bytes) {
    throw Error(ErrorCode::no_memory,
                "the memory budget of " + in_mebibytes(total_bytes_) + " has no room for a sorter" +
                    " beside its " + std::to_string(accounts_.size()) +
                    " others; raise it, use fewer producers, or read another sorter to its end");
  }
  accounts_.push_back(account);
}

void Ledger::remove(const Account& account) {
  const Lock lock(mutex_);
  std::erase_if(accounts_, [&](const auto& entry) { return entry.get() == &account; });
}

// The rest is left for the sorters that this one's output may go to.
std::size_t Ledger::pin_for_merging(Account& account, std::size_t most_bytes) {
  const Lock lock(mutex_);
  account.pins_ring_ = true;
  return account.pinned_bytes_ =
             std::min(account.pinned_bytes_ + offer(lock).pinnable_bytes / 3 * 2, most_bytes);
}

void Ledger::unpin_all_but(Account& account, std::size_t bytes) {
  const Lock lock(mutex_);
  account.pinned_bytes_ = std::min(account.pinned_bytes_, bytes);
  account.ring_bytes_ = 0;
}

std::shared_ptr<Account> Ledger::choose_victim() const {
  const Lock lock(mutex_);
  if (used_bytes(lock) <= total_bytes_) return nullptr;
  // Smaller rings than this are not the cause: a sorter that has failed or is finishing is.
  std::size_t fullest_bytes = total_bytes_ / 8 / accounts_.size();
  std::shared_ptr<Account> fullest;
  for (const auto& account : accounts_) {
    if (!account->is_open_ || account->ring_bytes_ <= fullest_bytes) continue;
    fullest = account;
    fullest_bytes = account->ring_bytes_;
  }
  return fullest;
}

void Ledger::settle() {
  while (const std::shared_ptr<Account> victim = choose_victim()) {
    // Another thread may be spilling it already.
    if (std::unique_lock busy(victim->reclaiming_, std::try_to_lock); !busy) {
      busy.lock();
      continue;
    }
    try {
      victim->reclaim();
    } catch (...) {
      // That sorter has failed, and tells its own callers.
    }
  }
}

}  // namespace detail

MemoryBudget::MemoryBudget(std::size_t total_bytes)
    : ledger_(std::make_unique<detail::Ledger>(total_bytes)) {
  if (total_bytes < 8 * kMiB) {
    throw Error(ErrorCode::invalid_argument, "a shared memory budget must be at least 8 MiB");
  }
}

MemoryBudget::~MemoryBudget() = default;

std::size_t MemoryBudget::total_bytes() const { return ledger_->total_bytes(); }

std::size_t MemoryBudget::used_bytes() const { return ledger_->used_bytes(); }

}  // namespace spillway
