// Notices a last line that may be a footer, and no row of the table.
#pragma once

#include "libsort/records/dialect.h"

namespace spillway {

// Throws Error (bad_input) for psql's "(2 rows)", and for a row of totals if that `would_count`
// among the others.
void refuse_footer(const Dialect& dialect, std::string_view line, bool would_count);

}  // namespace spillway
