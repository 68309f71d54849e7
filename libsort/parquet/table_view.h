// Shows Parquet files to a sort as a table of text, for the jobs that read their values.
#pragma once

#include <spillway/sort_files.h>
#include "libsort/parquet/table.h"
#include "libsort/query/inputs/input_view.h"

namespace spillway::parquet_files {

// For the inputs of a job with these options.
TableOptions table_options(const FileSortOptions& options, const InputList& inputs);

std::shared_ptr<const InputView> open_table_view(const FileSortOptions& options,
                                                 const InputList& inputs);

}  // namespace spillway::parquet_files
