// Maps each row to itself, with its key and perhaps a trailer.
#pragma once

#include "libsort/query/operators/keying.h"

namespace spillway {

enum class RowTrailer {
  none,
  count,     // How many such rows it stands for.
  position,  // In the input.
};

constexpr std::size_t trailer_bytes_of(RowTrailer trailer) {
  return trailer == RowTrailer::none ? 0 : sizeof(std::uint64_t);
}

// Borrows `keying`. With a count and `cache_bytes`, each mapper adds the copies of a row to the
// first one in its list, so such rows must be neighbours in the order.
MapperFactory row_mappers(const Keying& keying, RowTrailer trailer, std::size_t cache_bytes);

}  // namespace spillway
