// The words that tables put under a column's name to say what its numbers measure.
#pragma once

#include <string_view>

namespace spillway {

// Such as kg, mg/L, °C, EUR or metres. `cell` is trimmed, and has no brackets around it.
bool is_unit(std::string_view cell);

}  // namespace spillway
