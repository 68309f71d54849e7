// Keys that travel at the front of a record, where finding them again would cost too much.
//
// A key is the number of its words in one byte, and six bytes for each word. If the last is
// inexact, the cell follows for the comparator: its kind, four bytes of size, and its text.
#pragma once

#include "libsort/keys/cell_order.h"
#include "libsort/keys/order.h"

namespace spillway {

// Both write into the slack, and return the end.
char* store_key(const CellOrder& order, const Cell& cell, char* out);
char* store_number_key(std::uint64_t number, char* out);

// The most that they write for a cell of `text_bytes`.
constexpr std::size_t stored_key_bytes(std::size_t text_bytes) {
  return 6 * kMaxColumnWords + 8 + text_bytes;
}

// The rest of a record that starts with `count` keys.
std::string_view after_stored_keys(std::string_view record, std::size_t count);

// The columns of records that start with a key for each of `orders`, and perhaps then a number.
Columns stored_columns(std::span<const CellOrder> orders, bool has_number);

}  // namespace spillway
