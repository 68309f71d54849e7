// Formats a record straight into the output buffer.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace spillway::gen {

// No record is longer unless its generator says so, counting the padding that a ShortText writes
// past its end.
constexpr std::size_t kMaxRecordBytes = 1024;

// Text padded to a fixed size, so that copying it is one move and no branch.
struct ShortText {
  constexpr ShortText() = default;
  // Keeps as much of `text` as fits.
  constexpr explicit ShortText(std::string_view text)
      : size(static_cast<std::uint8_t>(std::min(text.size(), sizeof bytes))) {
    std::copy_n(text.data(), size, bytes);
  }
  // Implicit, so that tables can be lists of literals.
  template <std::size_t Size>
  consteval ShortText(const char (&literal)[Size]) : ShortText(std::string_view(literal)) {
    static_assert(Size - 1 <= sizeof bytes);
  }

  char bytes[15] = {};
  std::uint8_t size = 0;
};

// Checks no bounds: its owner provides room for each record.
class Cursor {
 public:
  explicit Cursor(char* position) : position_(position) {}

  [[nodiscard]] char* position() const { return position_; }

  Cursor& put(char byte) {
    *position_++ = byte;
    return *this;
  }
  Cursor& text(std::string_view bytes) {
    position_ = std::copy(bytes.begin(), bytes.end(), position_);
    return *this;
  }
  Cursor& word(const ShortText& padded) {
    std::memcpy(position_, &padded, sizeof padded);
    position_ += padded.size;
    return *this;
  }
  Cursor& number(std::uint64_t value) {
    position_ = std::to_chars(position_, position_ + 20, value).ptr;
    return *this;
  }
  // The last `width` digits of `value`, with leading zeros.
  template <unsigned Base = 10>
  Cursor& digits(std::uint64_t value, std::size_t width,
                 const char* alphabet = "0123456789abcdef") {
    char* const start = position_;
    for (std::size_t i = width; i-- > 0; value /= Base) start[i] = alphabet[value % Base];
    position_ = start + width;
    return *this;
  }

 private:
  char* position_;
};

}  // namespace spillway::gen
