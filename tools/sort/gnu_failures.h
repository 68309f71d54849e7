// GNU sort's words for a sort that failed, which the program uses under the name `sort`.
#pragma once

#include "tools/sort/arguments.h"

namespace spillway::cli {

// Without the leading "sort: ". Nothing if GNU sort has no such failure.
std::optional<std::string> in_gnu_words(const Error& error, const SortArguments& arguments);

}  // namespace spillway::cli
