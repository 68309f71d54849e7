// Reads the fields of a binary format from a stream.
//
// Lengths come from the data and may be lies, so the buffer never grows on request: it doubles only
// once bytes that really arrived have filled it.
#pragma once

#include <spillway/codec_stream.h>

#include "libsort/base/bytes.h"
#include "libsort/base/pages.h"

namespace spillway {

// "`name` is damaged at offset `offset`: `cause`".
Error damaged_data(std::string_view name, std::uint64_t offset, std::string_view cause);

// Views are followed by slack, and last until the next call that looks at the input. The take
// functions throw Error (corrupt) if it ends first. As a ByteSource, it yields what was not taken.
class ByteCursor final : public ByteSource {
 public:
  // Borrows `source`, whose first byte counts as `offset`. Keeps the buffer.
  void reset(ByteSource& source, std::uint64_t offset = 0);

  // At least `count` bytes, unless the input ends first; perhaps more.
  std::string_view peek(std::size_t count) {
    if (end_ - next_ < count) [[unlikely]] {
      fill(count);
    }
    return {buffer_.data() + next_, end_ - next_};
  }
  // Passes over bytes that peek() has shown. Views stay valid.
  void skip(std::size_t count) { next_ += count; }
  bool at_end() { return peek(1).empty(); }

  std::string_view take(std::size_t count) {
    const std::string_view bytes = peek(count);
    if (bytes.size() < count) [[unlikely]] {
      fail_truncated();
    }
    skip(count);
    return bytes.substr(0, count);
  }
  // Returns a length that was just taken. Throws if Hadoop could not have written it.
  [[nodiscard]] std::size_t checked_length(std::int64_t length) const;

  [[nodiscard]] std::uint64_t offset() const { return buffer_offset_ + next_; }

  std::size_t read(std::span<char> room) override;
  [[nodiscard]] std::string_view name() const override { return source_->name(); }

 private:
  void fill(std::size_t count);
  [[noreturn]] void fail_truncated() const;

  ByteSource* source_ = nullptr;
  Pages buffer_;
  std::uint64_t buffer_offset_ = 0;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  bool exhausted_ = false;
};

}  // namespace spillway
