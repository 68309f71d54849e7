// Arrow's library reports some failures as a status and others as exceptions. Both become Error.
#pragma once

#include <arrow/result.h>
#include <parquet/exception.h>

#include "libsort/base/errors.h"

namespace spillway::parquet_files {

inline void check(const arrow::Status& status) {
  if (!status.ok()) throw parquet::ParquetStatusException(status);
}

template <typename T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

// Runs `action`, and words a failure of Arrow's in it by word(cause).
template <typename Action, typename Word>
auto call_arrow(Action action, Word word) {
  try {
    return action();
  } catch (const parquet::ParquetStatusException& failure) {
    if (failure.status().IsOutOfMemory())
      throw system_failure("cannot allocate for Parquet's pages", ENOMEM);
    throw word(failure.status().message());
  } catch (const parquet::ParquetException& failure) {
    throw word(failure.what());
  }
}

}  // namespace spillway::parquet_files
