// A decoder's buffered view of its source. Decoders pull from it, so none has to suspend in the
// middle of a header, and running out of bytes is reported in one place.
#pragma once

#include <spillway/codec_stream.h>

#include "byte_order.h"
#include "owners.h"

namespace spillway::codecs {

class Input {
 public:
  // This many zeros follow every view from peek(). Bit readers run into them unchecked, and
  // skip_bits() then tells whether they went too far.
  static constexpr std::size_t padding_bytes = 192;
  // What it holds on top of the largest peek().
  static constexpr std::size_t overhead_bytes = 65 << 10;

  void reset(ByteSource& source, std::uint64_t offset);

  // All buffered bytes: at least `count`, unless the source ends first. Memory grows only as bytes
  // arrive, so `count` may be an unchecked length. Views last until the next call that reads.
  std::string_view peek(std::size_t count = 1) {
    if (end_ - next_ < count) fill(count);
    return {buffer_.data() + next_, end_ - next_};
  }
  // For a decoder that never peeks.
  std::size_t read_unbuffered(std::span<char> room) {
    const std::size_t count = exhausted_ ? 0 : source_->read(room);
    exhausted_ = count == 0;
    return count;
  }
  bool at_end() { return peek().empty(); }

  // The following throw if the source ends too soon.
  std::string_view some() {
    if (at_end()) fail_truncated();
    return peek();
  }
  std::string_view take(std::size_t count) {
    const std::string_view bytes = peek(count);
    if (bytes.size() < count) fail_truncated();
    next_ += count;
    return bytes.substr(0, count);
  }
  std::uint8_t take_byte() { return take(1)[0]; }
  template <class Integer>
  Integer take_le() {
    return load_le<Integer>(take(sizeof(Integer)).data());
  }
  template <class Integer>
  Integer take_be() {
    return load_be<Integer>(take(sizeof(Integer)).data());
  }
  void skip(std::uint64_t count);

  // Bit readers start at bit() of peek()'s first byte, and skip only what they have peeked at.
  [[nodiscard]] unsigned bit() const { return bit_; }
  void skip_bits(std::size_t count) {
    count += bit_;
    if (count > (end_ - next_) * 8) fail_truncated();
    next_ += count / 8;
    bit_ = count % 8;
  }
  void align_to_byte() { skip_bits((8 - bit_) % 8); }

  // Whether `magic` comes next, or as much of it as there are bytes.
  bool may_start_with(std::string_view magic) {
    return magic.starts_with(peek(magic.size()).substr(0, magic.size()));
  }
  // After a stream: whether another follows, rather than the end or zeros up to the end.
  bool has_another_stream();

  [[nodiscard]] std::uint64_t offset() const { return buffer_offset_ + next_; }
  [[nodiscard]] std::uint64_t bit_offset() const { return offset() * 8 + bit_; }
  [[nodiscard]] std::string_view name() const { return source_->name(); }

  [[noreturn]] void fail(std::string_view cause) const { fail_at(name(), offset(), cause); }
  [[noreturn]] void fail_truncated() const;
  // Where a stream should begin and does not. `follows_one` says that a whole one came before.
  [[noreturn]] void fail_no_stream(std::string_view format, bool follows_one) const;

 private:
  void fill(std::size_t count);

  ByteSource* source_ = nullptr;
  Buffer<> buffer_;
  std::uint64_t buffer_offset_ = 0;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  std::size_t read_ahead_bytes_ = 0;
  unsigned bit_ = 0;
  bool exhausted_ = false;
};

}  // namespace spillway::codecs
