// Writes each distinct record with the number of times that it came.
#pragma once

#include "libsort/query/binding.h"
#include "libsort/query/record_options.h"
#include "libsort/records/keyed_layout.h"
#include "libsort/records/printer.h"

namespace spillway {

// A line follows its count, as with uniq -c. A row of CSV gets a last cell, and a JSON object a
// last member. The count is a record's trailer, or 1 if it has none.
PrinterFactory counting_printers(const Side& side, const RecordOptions& options,
                                 const KeyedLayout& layout, std::size_t trailer_bytes);

// Of the rows of CSV, with their counts.
Table counting_table(const Table& table);

// The row of names with one more, if the count needs that.
std::optional<std::string> counting_header(const Side& side, const RecordOptions& options);

}  // namespace spillway
