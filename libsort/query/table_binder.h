// The binder's part for tables: their layout, and which of their cells are meant.
#pragma once

#include "libsort/query/binding.h"
#include "libsort/query/inputs/input_view.h"
#include "libsort/query/record_options.h"
#include "libsort/records/record_reader.h"

namespace spillway {

// The lines above a log's first record that are its header. It has none unless the user says so,
// or names a column.
std::size_t header_lines_of_log(const RecordOptions& options);

// For a view that states its table.
void bind_made_table(const RecordOptions& options, const InputView& view, Side& side);

// Completes `side`, but for the spelling of its columns, from the first rows of `first`. Returns
// the decimal mark that the table shows in any of its columns, where that settles it for all.
std::optional<DecimalMark> bind_table(const RecordOptions& options, RecordReader& first,
                                      std::size_t inputs, Side& side);

// Sets the check of a last line in the format, if the side asks for one.
void add_footer_check(const RecordOptions& options, Side& side);

}  // namespace spillway
