// Compiles GNU sort's ordering options into an Order.
#pragma once

#include <functional>
#include <vector>

#include "libsort/keys/fields.h"
#include "libsort/keys/order.h"

namespace spillway {

struct LineOrdering {
  std::vector<KeySpec> keys;
  KeyLetters global_letters;
  std::optional<char> separator;
  bool last_resort = true;  // Compare whole lines when the keys tie. -s and -u turn it off.
  // Texts that the locale finds equal, as it does any two emoji, are ordered by their bytes.
  bool tells_texts_apart = false;
  LocalePointer locale;
  RandomSalt salt{};  // For -R.

  // The keys after inheriting the global letters, which alone make a key of the whole line.
  // Throws Error (invalid_argument) if a key has letters that conflict.
  [[nodiscard]] std::vector<KeySpec> effective_keys() const;
  // If lines that are plain integers come in the order of their values: whether that is descending.
  [[nodiscard]] std::optional<bool> integer_direction() const;
  [[nodiscard]] bool is_random() const {
    return std::ranges::any_of(effective_keys(),
                               [](const KeySpec& key) { return key.letters.has('R'); });
  }
};

Order compile(const LineOrdering& ordering);

// One column for each of the effective keys.
std::vector<std::unique_ptr<Column>> compile_keys(const LineOrdering& ordering);

}  // namespace spillway
