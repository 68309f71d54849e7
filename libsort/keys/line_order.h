// Compiles GNU sort's ordering options into an Order.
#pragma once

#include <vector>

#include "libsort/keys/fields.h"
#include "libsort/keys/order.h"

namespace spillway {

struct LineOrdering {
  std::vector<KeySpec> keys;
  KeyLetters global_letters;
  FieldSyntax syntax;
  bool last_resort = true;  // Compare whole lines when the keys tie. -s and -u turn it off.
  LocalePointer locale;
  RandomSalt salt{};  // For -R.

  // The keys after inheriting the global letters, which alone make a key of the whole line.
  // Throws Error (invalid_argument) if a key has letters that conflict.
  [[nodiscard]] std::vector<KeySpec> effective_keys() const;
};

Order compile(const LineOrdering& ordering);
// One column for each of the effective keys.
std::vector<std::unique_ptr<Column>> compile_keys(const LineOrdering& ordering);

}  // namespace spillway
