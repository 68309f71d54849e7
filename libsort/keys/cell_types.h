// Types for the columns of a table. Unlike GNU sort's, they never take a cell that they cannot read
// for zero: they throw Error (bad_input), saying what is wrong with it and what would help.
#pragma once

#include <string>

#include "libsort/keys/key_type.h"

namespace spillway {

// Exact decimals of any length, as spreadsheets write them: -1,234.50 or 1.2E+03 or ($12) or 5%.
std::unique_ptr<KeyType> make_number_type(bool decimal_comma);

// A number of bytes. K and KiB are 1024, KB is 1000, and so on.
std::unique_ptr<KeyType> make_size_type(bool decimal_comma);

// ISO 8601, or strptime()'s `format` if it is not empty. A time without a zone is taken as UTC.
std::unique_ptr<KeyType> make_date_type(const std::string& format, const LocalePointer& locale);

}  // namespace spillway
