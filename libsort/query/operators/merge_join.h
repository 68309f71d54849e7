// Joins two inputs that have been sorted together, by their keys alone.
//
// The right input is read first and the sort is stable, so a key's right rows come before its left
// ones. They wait in a spool, and the left rows pass by them.
#pragma once

#include "libsort/query/operators/input_layout.h"
#include "libsort/query/operators/keying.h"
#include "libsort/records/printer.h"

namespace spillway {

// The records have Keying's flags. Under a limit, one printer must be given all of them. Borrows
// the layouts and the options.
PrinterFactory join_printers(const InputLayout& left, const InputLayout& right,
                             const RecordOptions& options, const Keying& keying,
                             const std::string& temp_directory);

// The row of names, unless the left input's header stays as it is.
std::optional<std::string> join_header(const InputLayout& left, const InputLayout& right,
                                       const RecordOptions& options);

}  // namespace spillway
