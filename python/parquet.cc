// The module _parquet. It is apart from _native because it needs Arrow's library, which pyarrow has
// to load first.

#include <nanobind/nanobind.h>

#include "libsort/parquet/sort_parquet.h"

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it so.
NB_MODULE(_parquet, module) {
  module.attr("sort") = nanobind::capsule(
      reinterpret_cast<void*>(spillway::parquet_files::sort_by_keys), "spillway_sort_parquet");
}
