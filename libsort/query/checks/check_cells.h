// Checks that two tables have the same rows, whatever their formats, and in any order of rows and
// of columns. Cells are equal as they are for a diff.
#pragma once

#include <spillway/sort_files.h>
#include "libsort/query/checks/check_files.h"
#include "libsort/query/inputs/input_list.h"

namespace spillway {

// Of the rows of each. `options` say how text is read, and give the types of its columns.
std::array<RecordChecksum, 2> checksum_cells(InputList first, InputList second,
                                             const FileSortOptions& options);

}  // namespace spillway
