#include "libsort/engine/top_records.h"

namespace spillway {
namespace {

// The record after the last that is wanted may be what keeps it from being combined with a later
// one, so an intermediate result keeps one more.
MergeRules with_one_more(MergeRules rules) {
  rules.limit = std::max(rules.limit, rules.limit + 1);
  return rules;
}

}  // namespace

// A full ring is only boiled down to the best records, so a small one will do. The old best, the
// new and the buffer that they grow in are in memory together.
TopRecords::Memory TopRecords::divide_memory(std::uint64_t limit, std::size_t available_bytes,
                                             std::optional<std::size_t> asked_ring_bytes) {
  if (limit == UINT64_MAX) return {asked_ring_bytes.value_or(available_bytes)};
  const std::size_t ring_bytes = asked_ring_bytes.value_or(
      std::min(available_bytes / 2, std::max(std::min(limit, kGiB) * 384, 4 * kMiB)));
  return {ring_bytes, std::min((available_bytes - ring_bytes) / 3, kGiB)};
}

// Words take at most about twice the bytes that they stand for.
bool TopRecords::fit(const Extent& records, std::size_t columns, std::size_t top_bytes) {
  return records.bytes + 2 * sizeof(Entry) * records.records <= top_bytes / (1 + 2 * columns);
}

TopRecords::TopRecords(const MergeRules& rules, std::size_t top_bytes)
    : early_rules_(with_one_more(rules)),
      top_bytes_(top_bytes),
      may_absorb_(rules.limit != UINT64_MAX) {}

// A stage cannot tell how many of its records will be left by a combiner that it does not apply.
std::uint64_t TopRecords::stage_limit() const {
  const Combiner* const combiner = early_rules_.combiner;
  return !combiner || combiner->only_drops() ? early_rules_.limit : UINT64_MAX;
}

bool TopRecords::absorb(const std::vector<const SortedInput*>& inputs, Workspace& workspace,
                        Meter& meter) {
  if (!may_absorb_) return false;
  const Schema& schema = early_rules_.schema;
  const std::size_t columns = schema.order.max_encoded_words() / kMaxColumnWords;
  SlicedMerge merge(early_rules_, inputs);
  MergeCursor cursor(merge, workspace, meter);
  cursor.next_slice();
  BatchBuffer buffer;
  std::string_view record;
  while (cursor.next(record)) {
    may_absorb_ = fit({buffer.size(), buffer.bytes() + record.size()}, columns, top_bytes_);
    if (!may_absorb_) return false;
    record.copy(buffer.append(record.size()), record.size());
  }
  if (cursor.given() == early_rules_.limit) set_cutoff(record);
  buffer_ = std::move(buffer);
  std::optional<Keyed> greatest;
  batch_ = buffer_.seal(schema, greatest);
  return true;
}

void TopRecords::note_run(const std::optional<std::string>& last_record) {
  batch_ = {};
  buffer_ = {};
  if (last_record) set_cutoff(*last_record);
}

void TopRecords::set_cutoff(std::string_view record) {
  auto cutoff = std::make_shared<Cutoff>();
  record.copy(cutoff->buffer.append(record.size()), record.size());
  std::optional<Keyed> keyed;
  cutoff->buffer.seal(early_rules_.schema, keyed);
  cutoff->keyed = *keyed;
  const std::lock_guard lock(mutex_);
  cutoff_ = std::move(cutoff);
}

std::shared_ptr<const Cutoff> TopRecords::cutoff() const {
  const std::lock_guard lock(mutex_);
  return cutoff_;
}

}  // namespace spillway
