// Copies a finished draft into a file that cannot be replaced by a rename.
#pragma once

#include "libsort/io/file.h"

namespace spillway {

// How object stores, FUSE and some network shares answer a call that they do not have.
bool is_unsupported(int error_number);

// Whether a rename failed because the target is a mount point, its directory is sticky, or the file
// system has no such call. Any other failure is the disk's, and a copy would put the old contents
// at risk.
bool is_refused_rename(int error_number);

// Finds a full disk while the old contents are whole.
void reserve_space(const File& file, std::uint64_t size);

// Makes the first `size` bytes of `from` the contents of `to`, which must stand at offset 0 and
// keeps its mode. Throws Error (io) rather than cut off what another process appends meanwhile.
void copy_over(const File& from, const File& to, std::uint64_t size);

}  // namespace spillway
