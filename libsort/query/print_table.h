// Prints a table as text, in the order of its files, without a sort.
#pragma once

#include <spillway/codec_stream.h>
#include <spillway/sort_files.h>

namespace spillway {

// The options name the inputs, and the format to print in, which is not Parquet.
void print_table(const FileSortOptions& options, ByteSink& output);

}  // namespace spillway
