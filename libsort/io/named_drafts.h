// Where a file system has no unnamed files, an unfinished output has a name, and a signal that ends
// the process would leave it behind. The library sets no signal handlers, so it lists such drafts
// for the program's. The list is global because a handler can reach nothing else.
#pragma once

#include <string>

namespace spillway {

// Both are thread-safe. A draft may be a directory.
void list_draft(const std::string& path);
void unlist_draft(const std::string& path);

// Safe in a signal handler.
void remove_listed_drafts() noexcept;

}  // namespace spillway
