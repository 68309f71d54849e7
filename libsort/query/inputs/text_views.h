// The views of inputs that are text. Each reads them once beforehand, as far as it has to.
#pragma once

#include <spillway/settings.h>
#include "libsort/query/inputs/input_list.h"
#include "libsort/query/inputs/input_view.h"

namespace spillway {

// In both, `options` say how the stored text is read.

// Rows of CSV or JSON Lines, with the columns that only their paths have. Null if there are none.
std::shared_ptr<const InputView> view_with_partitions(const InputList& inputs,
                                                      const RecordOptions& options,
                                                      const Settings& settings);

// JSON Lines as a table, with a column for each member that any line has, in the type that holds
// all its values. The paths among the options' columns that are no such member become hidden
// columns.
std::shared_ptr<const InputView> view_json_as_table(const InputList& inputs,
                                                    const RecordOptions& options,
                                                    const Settings& settings);

}  // namespace spillway
