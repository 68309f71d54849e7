// What the first rows of an input settle: how its records are cut, and where their keys are.
#pragma once

#include "libsort/query/operators/path_check.h"
#include "libsort/query/record_options.h"
#include "libsort/records/record_reader.h"

namespace spillway {

struct InputLayout {
  std::optional<Table> table;  // Without its rows.
  Order order;                 // Of the records as they are, unless the options store keys.

  // If they do: the reader gives a cell for each key, and then one for each sum.
  CellReaderFactory make_reader;
  std::vector<TableColumn> columns;
  std::vector<CellOrder> keys;
  std::vector<AmountType> sums;
  std::shared_ptr<PathCheck> path_check;  // Set if the first lines of JSON lack one of the paths.
};

// What `options` say before any input is read.
InputFormat initial_format(const RecordOptions& options);

// Completes `format`, which `first` borrows, from the first rows that `first` reads. `first` may be
// null unless the options need a preview. `inputs` counts the files.
InputLayout settle_layout(const RecordOptions& options, RecordReader* first, std::size_t inputs,
                          InputFormat& format);

}  // namespace spillway
