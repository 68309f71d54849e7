// People's names in UTF-8. Many differ only by accents, case, hyphens or apostrophes, which a
// locale's collation weighs after the letters.
#pragma once

#include "tools/gen/cursor.h"
#include "tools/gen/random.h"

namespace spillway::gen {

void write_given_name(Cursor& out, Random& random);
void write_family_name(Cursor& out, Random& random);

}  // namespace spillway::gen
