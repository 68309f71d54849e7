// Where the name of a file leads, whether or not the file exists yet.
#pragma once

#include <optional>
#include <string>

namespace spillway {

std::string directory_of(const std::string& path);

// Follows the symbolic links of the last component. Nothing if they lead through /proc, as
// /dev/stdout does: the path then means an open descriptor or a kernel file, not a name that could
// be replaced. Throws Error.
std::optional<std::string> follow_links(std::string path);

// Absolute, and without links but in its last component. One directory entry has one such name.
std::string entry_name(const std::string& path);

// The entry_name() of what writing to `path` would replace.
std::string target_name(const std::string& path);

// Whether writing to one would change the other. That holds for hard links too, but for no device.
bool lead_to_same_file(const std::string& a, const std::string& b);

}  // namespace spillway
