// Types for the columns of a table. Unlike GNU sort's, they never take a cell that they cannot read
// for zero: they throw Error (bad_input), saying what is wrong with it and what would help.
#pragma once

#include <string>

#include "libsort/keys/key_type.h"

namespace spillway {

constexpr std::string_view kNoBreakSpace = "\u00a0";

enum class DecimalMark {
  point,
  comma,
  unsure,  // The point, but 1,234 is refused, since the file suggests that it may mean 1.234.
};

// Exact decimals of any length, as spreadsheets write them: -1,234.50 or 1.2E+03 or ($12) or 5%.
std::unique_ptr<KeyType> make_number_type(DecimalMark mark);

// A number of bytes. K and KiB are 1024, KB is 1000, and so on.
std::unique_ptr<KeyType> make_size_type(DecimalMark mark);

// Throws Error (invalid_argument) for a format with parts that would be read and then ignored.
void check_date_format(std::string_view format);

// ISO 8601, or strptime()'s `format` if it is not empty. A time without a zone is taken as UTC.
std::unique_ptr<KeyType> make_date_type(const std::string& format, const LocalePointer& locale);

}  // namespace spillway
