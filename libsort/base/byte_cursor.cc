#include "libsort/base/byte_cursor.h"

namespace spillway {

Error damaged_data(std::string_view name, std::uint64_t offset, std::string_view cause) {
  return {ErrorCode::corrupt, std::string(name) + " is damaged at offset " +
                                  std::to_string(offset) + ": " + std::string(cause)};
}

void ByteCursor::reset(ByteSource& source, std::uint64_t offset) {
  constexpr std::size_t kFirstBufferBytes = 64 * kKiB;
  buffer_.grow_to(kFirstBufferBytes);
  source_ = &source;
  buffer_offset_ = offset;
  next_ = end_ = 0;
  exhausted_ = false;
}

void ByteCursor::fill(std::size_t count) {
  if (exhausted_) return;
  std::memmove(buffer_.data(), buffer_.data() + next_, end_ - next_);
  buffer_offset_ += next_;
  end_ -= std::exchange(next_, 0);
  while (end_ < count && !exhausted_) {
    if (end_ == buffer_.size()) buffer_.resize(2 * end_);
    const std::size_t arrived = source_->read({buffer_.data() + end_, buffer_.size() - end_});
    end_ += arrived;
    exhausted_ = arrived == 0;
  }
}

std::size_t ByteCursor::read(std::span<char> room) {
  const std::size_t count = peek(1).copy(room.data(), room.size());
  skip(count);
  return count;
}

std::size_t ByteCursor::checked_length(std::int64_t length) const {
  if (static_cast<std::uint64_t>(length) <= INT32_MAX) return length;
  throw damaged_data(name(), offset(), "a length of " + std::to_string(length) + " is impossible");
}

void ByteCursor::fail_truncated() const {
  throw damaged_data(
      name(), offset(),
      "what starts there runs past the end, at " + std::to_string(buffer_offset_ + end_));
}

}  // namespace spillway
