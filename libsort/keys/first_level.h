// The first level of a locale's collation: the base letters, before accents, case and punctuation.
//
// Where two texts differ at this level, strcoll() orders them the same way. strxfrm() yields the
// weights, but takes microseconds a line. So it is asked once per character, as each is first met,
// and a line's weights are those of its characters joined. That is only wrong where several
// characters weigh as one, like Czech "ch". Those contractions are read from glibc's own table and
// matched in its order. A self-test guards both assumptions; if it fails, every text gets the same
// weights and strcoll() does all the work.
#pragma once

#include <array>
#include <atomic>
#include <bitset>
#include <mutex>
#include <string>
#include <vector>

#include "libsort/base/pages.h"
#include "libsort/keys/collation_table.h"
#include "libsort/keys/key_type.h"

namespace spillway {

// strxfrm() of `text`, followed by its NUL.
std::string_view transform(const char* text, const Locale& locale, Scratch& scratch);

// Thread-safe.
class FirstLevel {
 public:
  using Buffer = CodePoints::Buffer;

  // Borrows `table`.
  explicit FirstLevel(const CollationTable& table);

  // Bytes that compare as the first level of `text` up to its first NUL does. They may stop after
  // more than kMaxColumnBytes. Slack follows `text`.
  std::string_view spell(std::string_view text, Buffer& buffer) const;

 private:
  enum class Method { by_character, whole_text, none };

  struct Contraction {
    std::string text;
    std::string weights;
  };
  // The contractions that start with one byte.
  struct Contractions {
    std::once_flag listed;
    std::vector<Contraction> list;
    std::bitset<256> second_characters;  // By their first byte.
  };

  void rank_ascii_weights();
  [[nodiscard]] bool passes_self_test() const;
  [[nodiscard]] std::string weigh(std::string_view text) const;
  [[nodiscard]] std::size_t character_size(std::string_view text) const;
  const Contractions& contractions(char first_byte) const;
  WeightEntry learn(std::string_view character, std::size_t point) const;
  std::string_view spell_by_character(std::string_view text, Buffer& buffer) const;
  std::size_t spell_slowly(std::string_view text, char*& out, const char* limit) const;

  const CollationTable& table_;
  const Locale& locale_;
  Method method_ = Method::by_character;
  const bool utf8_;
  std::vector<std::string> ascii_weights_;  // Sorted and distinct.
  Pages characters_;                        // An atomic entry per code point below 0x10000.
  mutable std::array<Contractions, 256> contractions_;
};

}  // namespace spillway
