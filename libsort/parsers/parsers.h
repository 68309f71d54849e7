// JSON through simdjson, and regular expressions through RE2.
#pragma once

#include "libsort/formats/parsers.h"

namespace spillway {

std::unique_ptr<JsonReader> make_json_reader(const std::vector<JsonPath>& paths);
std::unique_ptr<LineMatcher> make_line_matcher(const std::string& pattern);

}  // namespace spillway
