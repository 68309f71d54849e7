// Hadoop keeps the index of an IFile or an lzop file in PATH.index. Left beside a new PATH, it
// would send readers to the wrong offsets.
#pragma once

#include <optional>
#include <string>

namespace spillway {

// PATH.index, if it is the index of the file that is at `path` now. Any other file of that name is
// the user's own.
std::optional<std::string> index_that_describes(const std::string& path);

}  // namespace spillway
