#include "libsort/query/operators/group_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bitset>
#include <numeric>

#include "libsort/base/bytes.h"
#include "libsort/base/instruction_set.h"
#include "libsort/keys/digits.h"
#include "libsort/records/cell_reader.h"

namespace spillway {
namespace {

// An entry is this, the sums, the extremes, the key and the text.
struct [[gnu::packed, gnu::may_alias]] EntryHead {
  std::uint64_t count;
  std::uint64_t position;
  std::uint16_t key_bytes;
  std::uint16_t text_bytes;
};

constexpr std::size_t kEntryUnit = 4;
constexpr unsigned kOffsetBits = 24;
constexpr std::uint32_t kOffsetMask = (1U << kOffsetBits) - 1;
constexpr std::size_t kMostPartitions = 256;
constexpr std::size_t kLeastSlots = 1024;

EntryHead& head_of(char* entry) { return *reinterpret_cast<EntryHead*>(entry); }
Amount* sums_of(char* entry) { return reinterpret_cast<Amount*>(entry + sizeof(EntryHead)); }

ShortExtreme* extremes_of(char* entry, GroupTable::Columns columns) {
  return reinterpret_cast<ShortExtreme*>(sums_of(entry) + columns.sums);
}
char* key_of(char* entry, GroupTable::Columns columns) {
  return entry + sizeof(EntryHead) + columns.bytes();
}

// Slack follows the key. Most keys are short, and those take no branch on their size.
std::uint64_t hash_of(std::string_view key) {
  if (key.size() > sizeof(Vector)) return XXH3_64bits(key.data(), key.size());
  const Vector bytes = load<Vector>(key.data()) & (digit_mask(key.size()) != 0);
  return XXH3_64bits(&bytes, sizeof bytes);
}

// The low bits of a hash choose the slot, and the high ones are kept in it.
std::uint32_t& free_slot(const Pages& slots, std::size_t mask, std::uint32_t hash) {
  std::size_t at = hash & mask;
  while (slots.as<std::uint32_t>()[at] != 0) at = (at + 1) & mask;
  return slots.as<std::uint32_t>()[at];
}

std::uint32_t slot_for(std::uint32_t hash, std::size_t offset) {
  return (hash & ~kOffsetMask) | static_cast<std::uint32_t>(offset / kEntryUnit + 1);
}

std::size_t offset_in(std::uint32_t slot) {
  return ((slot & kOffsetMask) - std::size_t{1}) * kEntryUnit;
}

// Enough that threads rarely want the same one, and that offsets reach all of each.
std::size_t count_partitions(std::size_t memory_bytes, unsigned threads) {
  const std::size_t wanted = std::max<std::size_t>(4 * threads, memory_bytes / (32 * kMiB));
  return std::min(
      {std::bit_ceil(wanted), kMostPartitions, std::bit_floor(memory_bytes / (32 * kKiB) + 1)});
}

}  // namespace

GroupTable::Group GroupTable::Groups::take() {
  char* const entry = entries_.data() + taken_;
  const EntryHead& head = head_of(entry);
  const std::string_view key(key_of(entry, columns_), head.key_bytes);
  const std::string_view text(key.end(), head.text_bytes);
  taken_ += round_up(text.end() - entry, kEntryUnit);
  return {key, text, head.position, head.count, sums_of(entry), extremes_of(entry, columns_)};
}

GroupTable::GroupTable(std::size_t memory_bytes, Columns columns, unsigned threads)
    : columns_(columns),
      partitions_(count_partitions(memory_bytes, threads)),
      partition_bytes_(std::min(memory_bytes / partitions_.size(), kOffsetMask * kEntryUnit)) {}

void GroupTable::add(Batch& batch) {
  batch.leftovers.clear();
  const std::size_t count = partitions_.size();
  std::array<std::uint8_t, kBatchRows> numbers;
  std::array<std::uint16_t, kMostPartitions + 1> starts;
  std::fill_n(starts.begin(), count + 1, 0);
  run_hot_loop([&, rows = std::span(batch.rows), count] {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::uint64_t hash = hash_of(rows[i].key);
      rows[i].hash = static_cast<std::uint32_t>(hash);
      ++starts[numbers[i] = static_cast<std::uint8_t>(hash >> 32 & (count - 1))];
    }
  });
  std::partial_sum(starts.begin(), starts.begin() + count + 1, starts.begin());
  batch.by_partition.resize(batch.rows.size());
  for (std::size_t i = batch.rows.size(); i-- > 0;)
    batch.by_partition[--starts[numbers[i]]] = batch.rows[i];

  // It waits for a partition only when it has none left that is free.
  std::bitset<kMostPartitions> is_done;
  for (const bool waits : {false, true}) {
    for (std::size_t number = 0; number < count; ++number) {
      const std::span rows(batch.by_partition.begin() + starts[number],
                           batch.by_partition.begin() + starts[number + 1]);
      if (rows.empty() || is_done[number]) continue;
      Partition& partition = partitions_[number];
      const auto lock = waits ? std::unique_lock(partition.mutex)
                              : std::unique_lock(partition.mutex, std::try_to_lock);
      is_done[number] = lock.owns_lock();
      if (is_done[number]) run_hot_loop([&] { add_to(partition, rows, batch); });
    }
  }
}

// Slots and entries both miss the cache, so all rows take each step together.
void GroupTable::add_to(Partition& partition, std::span<const Batch::Row> rows, Batch& batch) {
  if (partition.slot_mask == 0) make_slots(partition, kLeastSlots);
  const auto slot_at = [&](std::size_t at) -> const std::uint32_t& {
    return partition.slots.as<std::uint32_t>()[at & partition.slot_mask];
  };
  // The first slot from `at` on that is free, or has the row's byte of the hash.
  const auto likely_slot = [&](const Batch::Row& row, std::size_t at) {
    while (slot_at(at) != 0 && (slot_at(at) ^ row.hash) > kOffsetMask) ++at;
    return at;
  };
  for (const Batch::Row& row : rows) prefetch(&slot_at(row.hash));
  for (const Batch::Row& row : rows) {
    const std::size_t offset = offset_in(slot_at(likely_slot(row, row.hash)));
    prefetch(partition.groups.entries_.data(), offset);
    // Keys are compared a vector at a time.
    prefetch(partition.groups.entries_.data(), offset + sizeof(EntryHead) + columns_.bytes() +
                                                   (row.key.size() | (sizeof(Vector) - 1)));
  }
  for (const Batch::Row& row : rows) {
    char* entry = nullptr;
    for (std::size_t at = row.hash; slot_at(at = likely_slot(row, at)) != 0; ++at) {
      char* const found = partition.groups.entries_.data() + offset_in(slot_at(at));
      const std::size_t size = row.key.size();
      if (head_of(found).key_bytes != size ||
          mismatch(key_of(found, columns_), row.key.data(), 0, size) != size)
        continue;
      entry = found;
      break;
    }
    if (entry == nullptr) entry = insert(partition, row, batch);
    // A group has the text of its first row, which may come after those of a later chunk.
    if (entry == nullptr || row.position < head_of(entry).position) [[unlikely]] {
      batch.leftovers.push_back({row.number, false});
      continue;
    }
    ++head_of(entry).count;
    bool has_added_all = true;
    for (std::size_t sum = 0; sum < columns_.sums; ++sum) {
      Amount& amount = batch.amounts[sum][row.number];
      if (sums_of(entry)[sum].add(amount)) [[likely]] {
        amount.places = Amount::kNoValue;
      } else {
        has_added_all = false;
      }
    }
    for (std::size_t extreme = 0; extreme < columns_.extremes; ++extreme)
      has_added_all &=
          extremes_of(entry, columns_)[extreme].add(batch.extremes[extreme][row.number]);
    if (!has_added_all) batch.leftovers.push_back({row.number, true});
  }
}

// Returns null if the group is too large.
char* GroupTable::insert(Partition& partition, const Batch::Row& row, Batch& batch) {
  const std::size_t most_bytes = std::min<std::size_t>(partition_bytes_ / 4, UINT16_MAX);
  if (row.key.size() > most_bytes) return nullptr;
  const std::string_view text = batch.describe(row.number);
  const std::size_t size =
      round_up(sizeof(EntryHead) + columns_.bytes() + row.key.size() + text.size(), kEntryUnit);
  if (size > most_bytes) return nullptr;

  Groups& groups = partition.groups;
  const std::size_t slots =
      (partition.slot_mask + 1) * (2 * partition.count > partition.slot_mask ? 2 : 1);
  if (groups.used_ + size + slots * sizeof(std::uint32_t) > partition_bytes_) {
    const std::size_t old_slots = partition.slot_mask + 1;
    batch.evicted.push_back(take_groups(partition));
    make_slots(partition, old_slots);
  } else if (slots > partition.slot_mask + 1) {
    make_slots(partition, slots);
  }
  if (groups.used_ == 0) {
    groups.entries_.resize(partition_bytes_);
    groups.entries_.prefer_huge_pages();
    groups.columns_ = columns_;
  }
  char* const entry = groups.entries_.data() + groups.used_;
  head_of(entry) = {0, row.position, static_cast<std::uint16_t>(row.key.size()),
                    static_cast<std::uint16_t>(text.size())};
  std::fill_n(sums_of(entry), columns_.sums, Amount());
  std::fill_n(extremes_of(entry, columns_), columns_.extremes, ShortExtreme());
  copy_exactly(copy_exactly(key_of(entry, columns_), row.key), text);
  free_slot(partition.slots, partition.slot_mask, row.hash) =
      slot_for(row.hash, std::exchange(groups.used_, groups.used_ + size));
  ++partition.count;
  return entry;
}

void GroupTable::make_slots(Partition& partition, std::size_t count) {
  partition.slots = {};
  partition.slots.resize(count * sizeof(std::uint32_t));
  partition.slot_mask = count - 1;
  Groups& groups = partition.groups;
  while (!groups.empty()) {
    const std::size_t offset = groups.taken_;
    const auto hash = static_cast<std::uint32_t>(hash_of(groups.take().key));
    free_slot(partition.slots, partition.slot_mask, hash) = slot_for(hash, offset);
  }
  groups.taken_ = 0;
}

GroupTable::Groups GroupTable::take_groups(Partition& partition) {
  partition.slots = {};
  partition.slot_mask = partition.count = 0;
  return std::exchange(partition.groups, {});
}

std::vector<GroupTable::Groups> GroupTable::take_all() {
  std::vector<Groups> all;
  for (Partition& partition : partitions_) {
    if (partition.count > 0) all.push_back(take_groups(partition));
  }
  return all;
}

}  // namespace spillway
