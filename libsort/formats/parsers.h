// The readers that need a library of their own. A program that wants them links libsort/parsers,
// and passes them in, so that one which only sorts lines does not have to load those libraries.
#pragma once

#include "libsort/formats/jsonl/json_reader.h"
#include "libsort/records/record_scanner.h"

namespace spillway {

struct Parsers {
  JsonReaderFactory make_json_reader;
  // Throws Error (invalid_argument) for a pattern that is not valid.
  std::unique_ptr<LineMatcher> (*make_line_matcher)(const std::string& pattern);
};

}  // namespace spillway
