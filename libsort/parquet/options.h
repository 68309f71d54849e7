// What the options of a sort of files mean for Parquet.
#pragma once

#include <spillway/arrow.h>
#include <spillway/sort_files.h>

#include "libsort/parquet/table.h"

namespace spillway::parquet_files {

// Throws a UsageError that names an option which only text has a use for.
void check_options(const FileSortOptions& options);

// Throws a UsageError if the output's name promises another format, or a compressed stream.
void check_output_name(const std::string& path);

// The columns of `named` and then those of `by`, each as its place among the table's fields.
std::vector<ArrowKey> find_keys(const FileSortOptions& options, std::span<const ArrowKey> named,
                                const Table& table);

}  // namespace spillway::parquet_files
