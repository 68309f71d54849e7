// Gives a request the views through which it reads its inputs.
#pragma once

#include "libsort/query/job_formats.h"
#include "libsort/query/sort_request.h"

namespace spillway {

// A pipe that has to be read twice is first saved to a temporary file.
void open_views(const FileSortOptions& options, const JobFormats& job, SortRequest& request);

}  // namespace spillway
