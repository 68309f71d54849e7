// Keys of an Arrow table that are spelt as --by takes them, such as "price:number:desc".
#pragma once

#include "libsort/formats/arrow/field.h"
#include "libsort/keys/column_spec.h"

namespace spillway::columnar {

// The place of the column that `spec` means. Throws Error (invalid_argument) if there is none, or
// if the type in `spec` is not the column's own.
std::size_t find_spelt_column(const ColumnSpec& spec, const Field& root);

// Gives the key with a place. A column's exact name comes first, and any other text is read as
// COLUMN[:TYPE][:desc], and descends if either its text or its order says so.
ArrowKey resolve_spelt_key(const ArrowKey& key, const Field& root);

}  // namespace spillway::columnar
