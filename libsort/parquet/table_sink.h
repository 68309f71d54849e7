// Writes the rows of a result, which are text, as Parquet.
#pragma once

#include "libsort/query/parquet_part.h"

namespace spillway::parquet_files {

// As ParquetPart::make_sink.
std::unique_ptr<TableSink> make_table_sink(const SortRequest& request, const ResultTable& result,
                                           OutputFiles& files, Team& team);

}  // namespace spillway::parquet_files
