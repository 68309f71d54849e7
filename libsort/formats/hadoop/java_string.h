// What becomes of bytes when Java decodes them as UTF-8: each invalid stretch is one U+FFFD.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spillway {

// String.hashCode(), which is over UTF-16 units.
std::int32_t hash_java_string(std::string_view bytes);

// The string's bytes again, in `mended`, and followed by slack.
std::string_view mend_utf8(std::string_view bytes, std::string& mended);

}  // namespace spillway
