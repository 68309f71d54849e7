// The report on an experiment, which ends with that on a run of the recommended settings.
#pragma once

#include "libsort/tune/results.h"

namespace spillway::tune {

std::string sweep_page(const std::string& subject, const Study& study);

}  // namespace spillway::tune
