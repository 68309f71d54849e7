// GNU sort's --debug: shows what the ordering options make of each line.
#pragma once

#include <string>
#include <vector>

#include "libsort/keys/line_order.h"

namespace spillway {

// The locale in use, and whatever in the options is likely to surprise.
std::vector<std::string> ordering_notes(const LineOrdering& ordering);

class KeyUnderliner {
 public:
  explicit KeyUnderliner(const LineOrdering& ordering);

  // Appends the line, and under it one mark per key. Thread-safe.
  void annotate(std::string_view line, std::string& out) const;

 private:
  [[nodiscard]] std::string_view used_part(std::string_view line, const KeySpec& key) const;
  void underline(std::string_view line, std::string_view part, std::string& out) const;

  LocalePointer locale_;
  Fields fields_;
  std::vector<KeySpec> keys_;
  bool marks_whole_line_;
};

}  // namespace spillway
