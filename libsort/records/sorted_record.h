// A record as a merge hands it on.
#pragma once

#include "libsort/keys/word.h"

namespace spillway {

// Says of a key only that it may differ from the one before it anywhere.
constexpr Code kUnknownCode = make_code(0, 0);

// A merge hands on up to this many at a time.
constexpr std::size_t kRecordsPerBatch = 128;

// A view, with slack after it.
struct SortedRecord {
  const char* data;
  std::size_t size;
  Code code;  // Against the record before it.

  [[nodiscard]] std::string_view bytes() const { return {data, size}; }
  [[nodiscard]] bool repeats() const { return code < kLeastCode; }
};

}  // namespace spillway
