#include "libsort/engine/merge/mixed_merger.h"

namespace spillway {

MixedMerger::Packed::Packed(const Schema& schema, const Options& options)
    : merger(*schema.packing, options.round_records, options.finds_repeats, options.allocator),
      own(schema.order),
      plain(schema.order) {}

MixedMerger::MixedMerger(const Schema& schema, std::span<const SortedInput* const> inputs,
                         const Options& options)
    : schema_(schema),
      inputs_(inputs),
      plain_(schema),
      has_plain_(!std::ranges::all_of(inputs, &SortedInput::is_packed)) {
  if (std::ranges::any_of(inputs, &SortedInput::is_packed))
    packed_ = std::make_unique<Packed>(schema, options);
}

void MixedMerger::open(std::span<const std::unique_ptr<Source>> sources) {
  std::vector<Source*> plain;
  std::vector<Source*> packed;
  std::size_t first_runs = 0;
  for (std::size_t number = 0; number < sources.size(); ++number) {
    const SortedInput& input = *inputs_[number];
    if (!input.is_packed() && input.as_run() != nullptr && first_runs == plain.size()) ++first_runs;
    (input.is_packed() ? packed : plain).push_back(sources[number].get());
  }
  plain_.open(plain, first_runs);
  if (!packed_) return;
  packed_->merger.open(packed);
  for (Side* const side : {&packed_->own, &packed_->plain}) {
    side->unread = {};
    side->has_ended = false;
  }
  packed_->last_giver = nullptr;
  packed_->is_tied = false;
}

std::span<SortedRecord> MixedMerger::take_packed(std::uint64_t most) {
  const std::span<SortedRecord> records = packed_->merger.take(most);
  if (!keeps_packed_) schema_.packing->unpack(records, packed_->room.data());
  return records;
}

std::span<SortedRecord> MixedMerger::take_with_packed(std::uint64_t most) {
  if (!has_plain_) return take_packed(most);
  Side& own = packed_->own;
  Side& plain = packed_->plain;
  if (own.unread.empty() && !own.has_ended)
    own.has_ended = (own.unread = take_packed(kRecordsPerBatch)).empty();
  if (plain.unread.empty() && !plain.has_ended)
    plain.has_ended = (plain.unread = plain_.take(kRecordsPerBatch)).empty();
  const std::size_t count = std::min<std::uint64_t>(most, kRecordsPerBatch);
  if (own.has_ended || plain.has_ended) return give(own.has_ended ? plain : own, count);
  return interleave(count);
}

// Most often the plain records are few, and none falls among these.
std::span<SortedRecord> MixedMerger::interleave(std::size_t most) {
  Side& own = packed_->own;
  Side& plain = packed_->plain;
  const auto key_of = [&](Side& side, const SortedRecord& record) {
    return side.encode(schema_.without_trailer(record.bytes()));
  };
  const Order& order = schema_.order;
  Keyed plain_key = key_of(plain, plain.unread.front());
  if (order.compare(key_of(own, own.unread.back()), plain_key).sign < 0) {
    packed_->is_tied = false;
    return give(own, most);
  }
  Keyed own_key = key_of(own, own.unread.front());
  for (std::size_t count = 0;;) {
    const int sign = order.compare(own_key, plain_key).sign;
    Side& side = sign <= 0 ? own : plain;
    if (sign <= 0) packed_->is_tied = sign == 0;
    packed_->taken[count++] = give(side, 1).front();
    if (count == most || side.unread.empty()) return {packed_->taken.data(), count};
    (sign <= 0 ? own_key : plain_key) = key_of(side, side.unread.front());
  }
}

// A side's codes hold against its own records, so the first after the other side's needs a new one.
std::span<SortedRecord> MixedMerger::give(Side& side, std::size_t count) {
  count = std::min(count, side.unread.size());
  const std::span<SortedRecord> records =
      std::exchange(side.unread, side.unread.subspan(count)).first(count);
  if (count > 0 && std::exchange(packed_->last_giver, &side) != &side)
    records.front().code = &side == &packed_->plain && packed_->is_tied ? kSameKey : kUnknownCode;
  return records;
}

}  // namespace spillway
