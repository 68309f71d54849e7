// Finds the separators of a row that lie outside quotes, 64 bytes at a time.
#pragma once

#include "libsort/base/bytes.h"

namespace spillway {

class SeparatorScanner {
 public:
  static constexpr std::size_t kBlockBytes = 64;

  // Slack follows `row`. Unless it is `quoted`, quotes mean nothing.
  SeparatorScanner(std::string_view row, char separator, bool quoted)
      : row_(row), separator_(separator), quoted_(quoted) {}

  // One bit for each in the block at `at`, which follows the last one scanned.
  std::uint64_t scan(std::size_t at) {
    const std::uint64_t valid = ~std::uint64_t{0} >> minus(kBlockBytes, row_.size() - at);
    const auto find = [&](char wanted) {
      return valid & flag_bits<kBlockBytes>(row_.data() + at,
                                            [=](Vector bytes) { return bytes == wanted; });
    };
    const std::uint64_t separators = find(separator_);
    if (!quoted_) return separators;
    const std::uint64_t quotes = find('"');
    const std::uint64_t inside = within_quotes(quotes) ^ was_inside_;
    loose_quotes_ |= quotes & inside & ~((separators | quotes) << 1 | may_open_);
    may_open_ = (separators | quotes) >> 63;
    was_inside_ = 0 - (inside >> 63);
    return separators & ~inside;
  }

  // Whether a quote has opened in the middle of a field. Then only a walk over the fields can tell
  // where they end.
  [[nodiscard]] bool has_loose_quote() const { return loose_quotes_ != 0; }

 private:
  // One bit for each byte from an odd quote up to the next.
  static std::uint64_t within_quotes(std::uint64_t quotes) {
    for (unsigned shift = 1; shift < 64; shift *= 2) quotes ^= quotes << shift;
    return quotes;
  }

  const std::string_view row_;
  const char separator_;
  const bool quoted_;
  std::uint64_t was_inside_ = 0;  // All ones or none.
  std::uint64_t may_open_ = 1;
  std::uint64_t loose_quotes_ = 0;
};

}  // namespace spillway
