#pragma once

#include "libsort/tune/prediction.h"

namespace spillway::tune {

// Sentences on the settings that would move less data, each tried by a forecast, and on what else
// would ease the limit of the longest phase.
std::vector<std::string> advise(const Prediction& prediction);

}  // namespace spillway::tune
