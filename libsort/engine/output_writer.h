// Writes the last merge to the output, on all threads.
//
// If records go out as they are into a regular file, each slice starts at the sum of the bytes
// before it, and threads write independently. Otherwise sizes are not known in advance, or the file
// is a pipe: then slices are small, and each waits in memory until those before it are written.
#pragma once

#include "libsort/engine/context.h"
#include "libsort/engine/merge/sliced_merge.h"
#include "libsort/io/codec_files.h"
#include "libsort/io/output_file.h"
#include "libsort/records/printer.h"

namespace spillway {

struct OutputFormat {
  // The first is asked once the merge has opened its inputs, and the second after the last record.
  std::function<std::string_view()> header;
  std::function<std::string_view()> footer;
  std::optional<char> terminator;
  PrinterFactory make_printer;
  std::size_t printer_bytes = 0;  // The memory of each.
  OutputCodec codec;
};

struct Written {
  std::uint64_t bytes = 0;
  unsigned threads = 0;
};

// The least memory that one thread needs for this, besides its cursor.
std::size_t output_thread_bytes(const Plan& plan, const OutputCodec& codec);

// Does not commit `output`.
Written write_output(Context& context, SlicedMerge& merge, std::size_t memory_bytes,
                     const OutputFormat& format, const OutputFile& output);

}  // namespace spillway
