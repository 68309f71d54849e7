// The places of rows on a Hilbert curve, from their stored cells.
#pragma once

#include <deque>

#include "libsort/base/team.h"
#include "libsort/keys/hilbert.h"
#include "libsort/parquet/key_encoder.h"
#include "libsort/parquet/table.h"

namespace spillway::parquet_files {

class CellCurve {
 public:
  // Reads those columns of the table once, for their ranks. Borrows the table and the team.
  CellCurve(const Table& table, std::span<const ArrowKey> columns, Team& team,
            const std::function<void()>& between_steps);

  // Of 64 bits each, for the rows of a batch with the cells of all leaves.
  std::shared_ptr<arrow::Array> places(const arrow::ArrayVector& cells);

 private:
  struct Axis {
    Axis(const FileSchema& schema, const ArrowKey& column)
        : keys(schema, {&column, 1}), encoder(keys), leaf(keys.leaves()[0].leaf) {}

    const Keys keys;
    RowKeyEncoder encoder;
    const int leaf;
    std::vector<std::uint32_t> ranks;  // Of the batch in hand.
  };

  Team& team_;
  std::deque<Axis> axes_;
  HilbertOrder curve_;
};

}  // namespace spillway::parquet_files
