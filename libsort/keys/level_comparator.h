// Compares short texts as strcoll() does, level by level, from a table of weights for each level.
//
// It only answers where a level's weights are those of the characters, joined. That leaves out
// contractions, characters that are read backwards, whose runs strcoll() treats in a way of its
// own, and ignored characters at a level that counts positions. A self-test guards the rest.
#pragma once

#include "libsort/base/pages.h"
#include "libsort/keys/collation_table.h"

namespace spillway {

// Thread-safe.
class LevelComparator {
 public:
  // Borrows `table`.
  explicit LevelComparator(const CollationTable& table);

  // -1, 0 or 1, or nothing if strcoll() must be asked. Neither is empty, and slack follows both.
  [[nodiscard]] std::optional<int> compare(std::string_view a, std::string_view b) const;

 private:
  [[nodiscard]] WeightEntry* entries(std::size_t level) const;
  [[nodiscard]] bool passes_self_test() const;
  [[nodiscard]] WeightEntry look_up(std::string_view character, std::size_t level) const;
  [[nodiscard]] bool learn(std::string_view text, const CodePoints& points,
                           std::size_t level) const;

  const CollationTable& table_;
  std::size_t levels_;  // 0 if it never answers.
  Pages entries_;
};

}  // namespace spillway
