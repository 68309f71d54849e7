// How a column's spelling is settled: of the ways to read it, those stay that fit its first cells.
#pragma once

#include <algorithm>
#include <vector>

#include "libsort/keys/cell_types.h"

namespace spillway {

// Never none: a cell that fits no remaining reading is left for the sort to report, with its line.
template <typename Reading, typename Fits>
std::vector<Reading> fitting_readings(std::vector<Reading> readings, const CellSample& sample,
                                      Fits fits) {
  for (const std::string& cell : sample.cells) {
    if (readings.size() == 1) break;
    const auto fails = [&](const Reading& reading) { return !fits(reading, cell); };
    if (!std::all_of(readings.begin(), readings.end(), fails)) std::erase_if(readings, fails);
  }
  return readings;
}

// True if the choice between two types cannot change the result. That takes the whole column.
bool order_alike(const KeyType& a, const KeyType& b, const CellSample& sample);

}  // namespace spillway
