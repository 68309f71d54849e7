#include "libsort/engine/buffer/adder.h"

#include "libsort/base/errors.h"

namespace spillway {

void check_record_bytes(std::size_t size) {
  if (size <= kMaxRecordBytes) return;
  throw Error(ErrorCode::limit, "a record of " + in_mebibytes(size) + " is over the limit of " +
                                    in_mebibytes(kMaxRecordBytes));
}

void Adder::begin_chunk(std::size_t record_bytes) {
  check_record_bytes(record_bytes);
  flush();
  if (between_chunks_) between_chunks_();
  chunk_ = collector_.empty_chunk(record_bytes, member_);
  is_long_ = collector_.is_long(*chunk_);
  bytes_ = chunk_->bytes.data();
  capacity_bytes_ = chunk_->bytes.size();
  bound_ = chunk_->bounds.as<std::uint32_t>();
  last_bound_ = bound_ + chunk_->bounds.size() / sizeof(std::uint32_t) - 1;
  *bound_ = 0;
}

void Adder::add_fixed(std::string_view records, std::size_t record_bytes) {
  while (!records.empty()) {
    char* const out = add(record_bytes);
    std::uint32_t end = *bound_;
    const std::size_t more =
        std::min({records.size() / record_bytes - 1, (capacity_bytes_ - end) / record_bytes,
                  static_cast<std::size_t>(last_bound_ - bound_)});
    for (std::uint32_t& bound : std::span(bound_ + 1, more)) {
      bound = end += static_cast<std::uint32_t>(record_bytes);
    }
    bound_ += more;
    records.remove_prefix(records.copy(out, (1 + more) * record_bytes));
    flush_if_long();
  }
}

Adder::Places Adder::reserve(std::span<const std::uint64_t> sizes) {
  if (!chunk_) begin_chunk(sizes.front());
  std::uint32_t* const bounds = bound_;
  const std::size_t most = std::min<std::size_t>(sizes.size(), last_bound_ - bounds);
  std::size_t count = 0;
  for (std::uint64_t end = *bounds; count < most && (end += sizes[count]) <= capacity_bytes_;) {
    bounds[++count] = static_cast<std::uint32_t>(end);
  }
  bound_ += count;
  return {bytes_, bounds, count};
}

void Adder::flush() {
  if (!chunk_) return;
  chunk_->records = bound_ - chunk_->bounds.as<std::uint32_t>();
  bound_ = last_bound_ = nullptr;
  is_long_ = false;
  collector_.submit(std::move(chunk_), member_);
}

}  // namespace spillway
