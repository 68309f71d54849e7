// Reports what a file is, and reads all of it to find out whether it is sound.
#pragma once

#include "libsort/stored/stored_file.h"

namespace spillway {

// Writes lines of "name: value" as they become known, with the file's own text made safe for a
// terminal. Throws Error at the first damage. Of `options`, only the format and codec count;
// without a codec, that of text is judged by the contents before the extension.
void inspect_file(IoQueue& queue, const std::string& path, const ReadOptions& options,
                  ByteSink& report);

// Writes PATH.index for the lzop file at `path`.
void write_lzop_index(IoQueue& queue, const std::string& path);

}  // namespace spillway
