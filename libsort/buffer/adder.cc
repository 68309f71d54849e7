#include "libsort/buffer/adder.h"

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

void Adder::flush() {
  if (!chunk_) return;
  chunk_->records = bound_ - chunk_->bounds.as<std::uint32_t>();
  bound_ = last_bound_ = nullptr;
  is_long_ = false;
  collector_.submit(std::move(chunk_), member_);
}

}  // namespace spillway
