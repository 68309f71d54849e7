#include "input.h"

#include <algorithm>

namespace spillway::codecs {
namespace {

// Reads start small and double, so that a walk over block headers does not read the blocks.
constexpr std::size_t least_read_bytes = 512;
constexpr std::size_t most_read_bytes = 64 << 10;
static_assert(most_read_bytes + Input::padding_bytes <= Input::overhead_bytes);

}  // namespace

void Input::reset(ByteSource& source, std::uint64_t offset) {
  source_ = &source;
  buffer_offset_ = offset;
  next_ = end_ = 0;
  read_ahead_bytes_ = least_read_bytes;
  bit_ = 0;
  exhausted_ = false;
}

void Input::fill(std::size_t count) {
  if (exhausted_) return;
  if (next_ > 0) std::memmove(buffer_.data(), buffer_.data() + next_, end_ - next_);
  buffer_offset_ += next_;
  end_ -= next_;
  next_ = 0;
  while (end_ < count && !exhausted_) {
    const std::size_t wanted = std::max(read_ahead_bytes_, std::min(count - end_, end_));
    const std::size_t got =
        source_->read(buffer_.first(end_ + wanted + padding_bytes).subspan(end_, wanted));
    end_ += got;
    exhausted_ = got == 0;
    if (got == wanted) read_ahead_bytes_ = std::min(2 * read_ahead_bytes_, most_read_bytes);
  }
  std::memset(buffer_.data() + end_, 0, padding_bytes);
}

void Input::skip(std::uint64_t count) {
  while (count > 0) {
    const std::size_t step = std::min<std::uint64_t>(count, some().size());
    next_ += step;
    count -= step;
  }
}

bool Input::has_another_stream() {
  if (!at_end() && peek()[0] != 0) return true;
  while (!at_end()) {
    if (peek()[0] != 0) fail("trailing bytes follow the zeros that pad the stream");
    ++next_;
  }
  return false;
}

void Input::fail_truncated() const {
  fail_at(name(), buffer_offset_ + end_, "the data ends too soon; it is truncated or damaged");
}

void Input::fail_no_stream(std::string_view format, bool follows_one) const {
  if (!follows_one) fail("this is not " + std::string(format) + " data");
  fail("trailing bytes follow a whole " + std::string(format) +
       " stream; remove them, unless they are another stream with a damaged header");
}

}  // namespace spillway::codecs
