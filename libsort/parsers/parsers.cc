#include "libsort/parsers/parsers.h"

#include <spillway/sort_files.h>

namespace spillway {

const Parsers* text_parsers() {
  static constexpr Parsers kParsers{make_json_reader, make_line_matcher};
  return &kParsers;
}

}  // namespace spillway
