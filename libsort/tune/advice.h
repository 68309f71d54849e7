#pragma once

#include "libsort/tune/forecast.h"

namespace spillway::tune {

// Sentences about other settings that would do better than `present`. Each has been forecast too.
std::vector<std::string> advise(const Workload& workload, const Profile& profile,
                                const Forecast& present);

}  // namespace spillway::tune
