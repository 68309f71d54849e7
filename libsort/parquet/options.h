// What the options of a sort of files mean for Parquet.
#pragma once

#include <arrow/type.h>
#include <spillway/arrow.h>
#include <spillway/sort_files.h>

namespace spillway::parquet_files {

// Throws a UsageError that names an option which only text has a use for.
void check_options(const FileSortOptions& options);

// The columns of `by`, each as its place in the schema.
std::vector<ArrowKey> find_keys(const FileSortOptions& options, const arrow::Schema& schema);

}  // namespace spillway::parquet_files
