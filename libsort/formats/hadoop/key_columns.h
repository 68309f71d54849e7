// Columns that make an order of a whole key: by its type, or by a comparator.
#pragma once

#include <spillway/sorter.h>

#include "libsort/formats/hadoop/data_type.h"
#include "libsort/keys/order.h"

namespace spillway {

// Both return none where that is the order of the key's bytes.
Columns columns_of_type(const DataType& type, bool descending = false);
Columns columns_of_comparator(RawComparator comparator, KeyPrefixFunction prefix = {});

}  // namespace spillway
