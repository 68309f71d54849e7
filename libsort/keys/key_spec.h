// GNU sort's description of a key: where it lies in a line, and how it is ordered.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spillway {

// The ordering letters, as a set.
class KeyLetters {
 public:
  static constexpr std::string_view kAll = "bdfghiMnRrV";

  // Returns false if `letter` is not one of kAll.
  bool add(char letter);
  void remove(KeyLetters others) { bits_ &= ~others.bits_; }
  [[nodiscard]] bool has(char letter) const { return (bits_ & bit(letter)) != 0; }
  [[nodiscard]] bool has_any(std::string_view letters) const;
  [[nodiscard]] std::string text() const;

 private:
  static unsigned bit(char letter) { return 1U << kAll.find(letter); }

  unsigned bits_ = 0;
};

struct KeySpec {
  static constexpr std::size_t kEndOfLine = SIZE_MAX;

  struct Position {
    std::size_t field = 0;   // From 0.
    std::size_t offset = 0;  // Bytes from the field's start. At an end, 0 means all of the field.
    bool skips_blanks = false;
  };

  Position start;
  Position end = {.field = kEndOfLine};
  KeyLetters letters;  // Holds 'b' if either position skips blanks.
  bool obsolete = false;
};

// Parses the argument of -k. Throws Error (invalid_argument).
KeySpec parse_key(std::string_view text);

// Parses "+POS1" and the "-POS2" that may follow it. Nothing if `start` is not a position.
std::optional<KeySpec> parse_obsolete_key(std::string_view start,
                                          std::optional<std::string_view> end);

}  // namespace spillway
