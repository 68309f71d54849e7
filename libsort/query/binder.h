// Binds the options to the inputs, by one rule for all that the user did not say.
//
// The binder lists the readings that fit the first rows. If all of them give the same result for
// this command, it goes on. If not, it stops, and names the option that decides. A later row that
// contradicts what it has bound stops the sort.
#pragma once

#include <deque>

#include "libsort/query/binding.h"
#include "libsort/query/inputs/input_files.h"

namespace spillway {

// One side for each set of inputs, which are then ready to be read. Throws Error (bad_input or
// invalid_argument).
std::vector<Side> bind_inputs(const RecordOptions& options, std::deque<InputSet>& inputs);

// The same without a look at the inputs, which are parts of those that another process has bound.
std::vector<Side> bind_inputs(const RecordOptions& options, std::deque<InputSet>& inputs,
                              const Binding& binding);

// Its readers give a column for each of the keys, the aggregates, the typed columns and `gnu_keys`.
CellReaderFactory cell_readers(const RecordOptions& options, const Side& side,
                               std::vector<KeySpec> gnu_keys = {});

}  // namespace spillway
