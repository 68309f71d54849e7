// Reads the tables that glibc's strcoll() works from. nl_langinfo() gives them out, and
// locale/weight.h in glibc's source defines their layout.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "libsort/keys/code_points.h"
#include "libsort/keys/locale.h"

namespace spillway {

// glibc also writes each weight as UTF-8 would write that number.
inline std::size_t sequence_size(char first_byte) {
  return std::max(1, std::countl_one(static_cast<unsigned char>(first_byte)));
}

class CollationTable {
 public:
  enum class Encoding { utf8, one_byte, other };

  // What one character has at one level.
  struct Weights {
    std::string_view bytes;  // None if the level ignores it.
    bool is_backward = false;
    bool counts_position = false;  // It matters how many ignored characters precede it.
  };

  // Borrows `locale`, which has collation rules.
  explicit CollationTable(const Locale& locale);

  [[nodiscard]] const Locale& locale() const { return locale_; }
  [[nodiscard]] Encoding encoding() const { return encoding_; }
  [[nodiscard]] bool is_utf8() const { return encoding_ == Encoding::utf8; }

  // Several characters that weigh as one, like Czech "ch", in the order that strcoll() tries them.
  [[nodiscard]] std::vector<std::string> contractions(char first_byte) const;
  // kMayContract and kMayFollow, for a code point below CodePoints::kContinuation.
  [[nodiscard]] WeightEntry contraction_flags(std::size_t point) const {
    return (is_first_[point] ? kMayContract : 0) | (is_second_[point] ? kMayFollow : 0);
  }

  // Nothing if the locale does not define the character.
  [[nodiscard]] std::optional<Weights> weights(std::string_view character, std::size_t level) const;

 private:
  // Byte sequences with one first byte, which differ at most in their last.
  struct Range {
    std::int32_t index;
    std::string_view first;  // Both without that first byte.
    std::string_view last;
  };

  [[nodiscard]] const char* item(int name) const;
  [[nodiscard]] std::size_t character_size(char first_byte) const {
    return is_utf8() ? sequence_size(first_byte) : 1;
  }
  [[nodiscard]] std::vector<Range> ranges(char first_byte) const;
  [[nodiscard]] std::optional<std::int32_t> find(std::string_view character) const;

  const Locale& locale_;
  Encoding encoding_;
  std::bitset<CodePoints::kContinuation> is_first_;  // Of some contraction.
  std::bitset<CodePoints::kContinuation> is_second_;
};

}  // namespace spillway
