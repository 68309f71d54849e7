#include "libsort/keys/cell_readings.h"

#include <spillway/error.h>

namespace spillway {

bool order_alike(const KeyType& a, const KeyType& b, const CellSample& sample) {
  if (!sample.is_whole) return false;
  std::vector<std::string_view> cells(sample.cells.begin(), sample.cells.end());
  try {
    std::sort(cells.begin(), cells.end(), [&](auto x, auto y) { return a.compare(x, y) < 0; });
    return std::adjacent_find(cells.begin(), cells.end(), [&](auto x, auto y) {
             return a.compare(x, y) != b.compare(x, y);
           }) == cells.end();
  } catch (const Error&) {
    return true;  // Both refuse some cell, and the sort will report that one.
  }
}

}  // namespace spillway
