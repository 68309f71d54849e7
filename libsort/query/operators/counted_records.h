// Writes each distinct record with the number of times that it came.
#pragma once

#include "libsort/query/operators/input_layout.h"
#include "libsort/query/operators/keying.h"
#include "libsort/records/printer.h"

namespace spillway {

// A line follows its count, as with uniq -c. A row of CSV gets a last cell, and a JSON object a
// last member. The count is a record's trailer, or 1 if `keying` gives it none.
PrinterFactory counting_printers(const InputLayout& layout, const RecordOptions& options,
                                 const Keying& keying);

// The row of names with one more, if the count needs that.
std::optional<std::string> counting_header(const InputLayout& layout, const RecordOptions& options);

}  // namespace spillway
