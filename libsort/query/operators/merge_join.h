// Joins two inputs that have been sorted together, by their keys alone.
//
// The right input is read first and the sort is stable, so a key's right rows come before its left
// ones. They wait in a spool, and the left rows pass by them.
#pragma once

#include "libsort/query/operators/keying.h"
#include "libsort/query/operators/row_joiner.h"

namespace spillway {

// A record has one byte of flags as its trailer.
constexpr std::size_t kJoinTrailerBytes = 1;
constexpr char kIsRight = 1;

// What both halves of a join borrow.
struct Join {
  const Side& left;
  const Side& right;
  const RecordOptions& options;
};

// Borrows `keying`. A row that lacks a value in one of the `required` columns matches nothing.
// Blank rows are left out.
MapperFactory join_mappers(const Join& join, const Keying& keying, std::vector<CellOrder> required,
                           bool is_right);

// Under a limit, one printer must be given all records.
PrinterFactory join_printers(const Join& join, const KeyedLayout& layout,
                             const std::string& temp_directory);

// The row of names, unless the left input's header stays as it is.
std::optional<std::string> join_header(const Join& join);

}  // namespace spillway
