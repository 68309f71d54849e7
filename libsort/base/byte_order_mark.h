#pragma once

#include <string_view>

namespace spillway {

// Windows programs start a file in UTF-8 with it.
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace spillway
