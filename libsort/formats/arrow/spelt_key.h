// Keys of an Arrow table that are spelt as --by takes them, such as "price:number:desc".
#pragma once

#include "libsort/formats/arrow/field.h"

namespace spillway::columnar {

// A key that gives a place or a column's exact name stays as it is. Any other is read as
// COLUMN[:TYPE][:desc], and descends if either its text or its order says so. Throws Error
// (invalid_argument) if there is no such column, or if TYPE is not the column's own.
ArrowKey resolve_spelt_key(const ArrowKey& key, const Field& root);

}  // namespace spillway::columnar
