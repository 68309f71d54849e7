#include "libsort/api/ledger.h"

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"

namespace spillway {
namespace detail {

std::size_t Account::reclaim() {
  const std::lock_guard lock(reclaiming_);
  if (!is_open_) return 0;
  try {
    return free_();
  } catch (...) {
    is_open_ = false;
    throw;
  }
}

void Account::close() {
  const std::lock_guard lock(reclaiming_);
  is_open_ = false;
}

std::size_t Ledger::used_bytes() const { return sums(Lock(mutex_)).used_bytes; }

Ledger::Sums Ledger::sums(const Lock& /*lock*/) const {
  Sums sums;
  std::size_t extra_bytes = 0;
  for (const auto& account : accounts_) {
    sums.pinned_bytes += account->pinned_bytes_;
    sums.merging_bytes += account->merging_bytes_;
    sums.used_bytes += account->spillable_bytes_;
    extra_bytes += minus(account->pinned_bytes_, kLeastPinnedBytes);
  }
  sums.used_bytes += sums.pinned_bytes + sums.merging_bytes;
  sums.pinnable_bytes = minus(total_bytes_ - total_bytes_ / 4, sums.pinned_bytes);
  sums.spare_bytes = std::min(minus(total_bytes_ / 4, extra_bytes), sums.pinnable_bytes);
  return sums;
}

void Ledger::add(const std::shared_ptr<Account>& account,
                 const std::function<std::size_t(const SharedRoom&)>& choose) {
  const Lock lock(mutex_);
  const Sums now = sums(lock);
  account->pinned_bytes_ = choose(
      {.working_bytes = std::min(kLeastPinnedBytes + now.spare_bytes / 2, now.pinnable_bytes),
       .scale_bytes = now.pinnable_bytes / 4,
       .unpinned_bytes = total_bytes_ - now.pinned_bytes});
  if (account->pinned_bytes_ > now.pinnable_bytes) {
    throw Error(ErrorCode::no_memory,
                "the memory budget of " + in_mebibytes(total_bytes_) + " has no room for a sorter" +
                    " beside its " + std::to_string(accounts_.size()) + " others; give it " +
                    in_mebibytes(2 * kLeastPinnedBytes) +
                    " for each sorter and more for producers and readers, or destroy a sorter");
  }
  accounts_.push_back(account);
}

void Ledger::remove(const Account& account) {
  const Lock lock(mutex_);
  std::erase_if(accounts_, [&](const auto& entry) { return entry.get() == &account; });
}

std::size_t Ledger::lendable_bytes() const {
  const Sums now = sums(Lock(mutex_));
  return minus(now.pinnable_bytes, now.merging_bytes) / 3 * 2;
}

std::size_t Ledger::pin_more(Account& account, std::size_t most_bytes) {
  const Lock lock(mutex_);
  const std::size_t bytes = std::min(sums(lock).spare_bytes / 3 * 2, most_bytes);
  account.pinned_bytes_ += bytes;
  return bytes;
}

std::shared_ptr<Account> Ledger::choose_victim(const Account* spared,
                                               std::span<const Account* const> tried) const {
  const Lock lock(mutex_);
  if (sums(lock).used_bytes <= total_bytes_) return nullptr;
  const auto fullest = [&](std::atomic<std::size_t> Account::*kind, std::size_t least_bytes) {
    std::shared_ptr<Account> found;
    for (const auto& account : accounts_) {
      if (!account->is_open_ || *account.*kind <= least_bytes || account.get() == spared ||
          std::ranges::count(tried, account.get()) > 0) {
        continue;
      }
      found = account;
      least_bytes = *account.*kind;
    }
    return found;
  };
  // Smaller rings than this are not the cause.
  const std::shared_ptr<Account> ring =
      fullest(&Account::spillable_bytes_, total_bytes_ / 8 / accounts_.size());
  return ring ? ring : fullest(&Account::merging_bytes_, 0);
}

void Ledger::settle(const Account* spared) {
  std::vector<const Account*> tried;
  while (const std::shared_ptr<Account> victim = choose_victim(spared, tried)) {
    // Another thread may be reclaiming it already.
    if (std::unique_lock busy(victim->reclaiming_, std::try_to_lock); !busy) {
      busy.lock();
      continue;
    }
    try {
      if (victim->reclaim() == 0) tried.push_back(victim.get());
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
