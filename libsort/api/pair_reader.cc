#include "libsort/api/pair_reader.h"

namespace spillway::detail {

void PairReader::refill() {
  constexpr std::size_t kBatchBytes = 16 * kKiB;
  constexpr std::size_t kBatchRecords = 512;
  constexpr std::size_t kLongestCopiedBytes = 64 * kKiB;
  constexpr std::size_t kLongestCopiedAloneBytes = 4 * kMiB;
  bytes_.resize(kBatchBytes + kLongestCopiedBytes + kSlackBytes);
  records_.resize(kBatchRecords);
  char* out = bytes_.data();
  std::size_t count = 0;
  const bool selects = range_.partition || range_.from || range_.to || selection_.drop_if;
  core_.read(number_, [&](std::string_view stored) {
    if (given_ + count == selection_.limit) return Want::end;
    if (selects) {
      core_.throw_if_failed();
      const Record record = rules_.read(stored);
      is_in_range_ = is_in_range_ || !selection_.order.precedes(record, range_);
      if (!is_in_range_) return Want::more;
      if (selection_.order.follows(record, range_)) return Want::end;
      if (selection_.drop_if && selection_.drop_if(record.key, record.value)) return Want::more;
    }
    if (stored.size() > kLongestCopiedBytes) [[unlikely]] {
      const bool is_copied = stored.size() <= kLongestCopiedAloneBytes;
      records_[count++] = rules_.read(is_copied ? long_record_.assign(stored) : stored);
      return is_copied ? Want::pause : Want::pause_on_view;
    }
    // The parts are found in the original, which the processor need not wait for.
    const auto [key, value, partition] = rules_.read(stored);
    copy_with_slack(out, key.data(), key.size() + value.size());
    records_[count++] = {{out, key.size()}, {out + key.size(), value.size()}, partition};
    out += key.size() + value.size();
    return out < bytes_.data() + kBatchBytes && count < kBatchRecords ? Want::more : Want::pause;
  });
  given_ += count;
  unread_ = {records_.data(), count};
}

void PairReader::rewind() {
  core_.rewind(number_);
  is_in_range_ = false;
  given_ = 0;
  unread_ = {};
}

}  // namespace spillway::detail
