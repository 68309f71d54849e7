// JSON through simdjson, and regular expressions through RE2.
#pragma once

#include "libsort/records/parsers.h"

namespace spillway {

std::unique_ptr<JsonReader> make_json_reader(const std::vector<std::string>& paths);
std::unique_ptr<LineMatcher> make_line_matcher(const std::string& pattern);

}  // namespace spillway
