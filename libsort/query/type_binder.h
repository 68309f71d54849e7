// The binder's part for types: by which type each column is read.
//
// A type in the option that names the column comes first, then one from --column, then the table's
// own, and then that of its partner in the other input of a join. Any other column is text.
#pragma once

#include <span>

#include "libsort/query/binding.h"
#include "libsort/query/record_options.h"

namespace spillway {

// Sets the types of the sides' columns, and lists their typed ones. Throws Error
// (invalid_argument).
void bind_types(const RecordOptions& options, std::span<Side* const> sides);

}  // namespace spillway
