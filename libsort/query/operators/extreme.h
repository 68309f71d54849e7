// The least or the greatest cell of a group, as a key and as it is written.
//
// The keys of a maximum descend, so the lesser key always wins. Of two cells with one value, such
// as 1 and 1.0, the lesser text does, so that the result does not depend on which was met first.
#pragma once

#include <array>
#include <string_view>

#include "libsort/base/bytes.h"

namespace spillway {

struct Extreme {
  std::string_view key;  // Empty while there is no value.
  std::string_view text;

  [[nodiscard]] bool beats(const Extreme& other) const {
    return !key.empty() &&
           (other.key.empty() || std::pair(key, text) < std::pair(other.key, other.text));
  }

  // As a record holds it. Both return the end.
  [[nodiscard]] std::size_t stored_bytes() const {
    return sizeof(Sizes) + key.size() + text.size();
  }
  char* write(char* out) const {
    store(out,
          Sizes{static_cast<std::uint32_t>(key.size()), static_cast<std::uint32_t>(text.size())});
    return copy_exactly(copy_exactly(out + sizeof(Sizes), key), text);
  }
  const char* read(const char* in) {
    const auto sizes = load<Sizes>(in);
    key = {in + sizeof sizes, sizes[0]};
    text = {key.end(), sizes[1]};
    return text.end();
  }

 private:
  using Sizes = std::array<std::uint32_t, 2>;
};

// A copy of a short one, as nearly all numbers and dates are. It may lie at any address.
class ShortExtreme {
 public:
  [[nodiscard]] Extreme get() const {
    return {{bytes_.data(), key_size_}, {bytes_.data() + key_size_, text_size_}};
  }

  // Returns false, having changed nothing, if `other` would win but is too long.
  [[nodiscard]] bool add(const Extreme& other) {
    if (!other.beats(get())) return true;
    if (other.key.size() + other.text.size() > bytes_.size()) return false;
    copy_exactly(copy_exactly(bytes_.data(), other.key), other.text);
    key_size_ = static_cast<std::uint8_t>(other.key.size());
    text_size_ = static_cast<std::uint8_t>(other.text.size());
    return true;
  }

 private:
  std::uint8_t key_size_ = 0;
  std::uint8_t text_size_ = 0;
  std::array<char, 46> bytes_{};
};

}  // namespace spillway
