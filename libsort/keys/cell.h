// A value of a table or of JSON, as a format hands it on.
#pragma once

#include <string_view>

namespace spillway {

struct Cell {
  // A table's cells are all text. The others are JSON's, in their order.
  enum class Kind : char { text, boolean, number, string, array, object, null };

  // Without quotes and escapes. Slack follows it. Where an array or an object is to be ordered by
  // its members, this is their keys.
  std::string_view text;
  Kind kind = Kind::text;
  bool is_absent = false;        // Its path leads nowhere, which counts as null.
  bool is_empty_string = false;  // In a table that tells those from missing values.
  std::string_view json;         // As it is written.
};

}  // namespace spillway
