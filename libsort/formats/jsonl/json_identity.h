// Tells whether two texts of JSON have the same value, whichever programs wrote them.
#pragma once

#include <string>

#include "libsort/keys/cell_order.h"

namespace spillway {

// It works on tokens and does not parse, since a cell of another format need not be valid JSON, and
// since a JsonReader takes NaN for null and refuses half a surrogate pair.
class JsonIdentity {
 public:
  // Bytes that do not depend on spacing, on escapes or on how a number is written, but do on the
  // order of members. They are valid until the next call. Slack follows `json`.
  std::string_view of(std::string_view json);

 private:
  // Removes the rest of a string from `json`, with its closing quote.
  void take_string(std::string_view& json);

  NestedKey key_;
  std::string text_;
};

}  // namespace spillway
