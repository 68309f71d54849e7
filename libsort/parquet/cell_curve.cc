#include "libsort/parquet/cell_curve.h"

#include <arrow/array.h>

#include "libsort/parquet/table_reader.h"

namespace spillway::parquet_files {
CellCurve::CellCurve(const Table& table, std::span<const ArrowKey> columns, Team& team,
                     const std::function<void()>& between_steps)
    : team_(team), curve_(columns.size()) {
  TableReader::Options options;
  for (const ArrowKey& column : columns)
    options.leaves.push_back(axes_.emplace_back(table.schema(), column).leaf);
  std::vector<std::string> keys(axes_.size());
  read_table(table, team, options, [&](const arrow::ArrayVector& cells) {
    for (std::int64_t row = 0; row < cells[0]->length(); ++row) {
      if (!curve_.wants_next()) continue;
      for (std::size_t axis = 0; axis < axes_.size(); ++axis)
        axes_[axis].encoder.encode(
            {cells[axis]->Slice(row, 1)},
            [&](std::span<const std::string_view> key) { keys[axis] = key[0]; });
      curve_.add(keys);
    }
    between_steps();
    return true;
  });
  curve_.end_sample();
}

std::shared_ptr<arrow::Array> CellCurve::places(const arrow::ArrayVector& cells) {
  team_.for_each(axes_.size(), [&](std::size_t number) {
    Axis& axis = axes_[number];
    axis.ranks.clear();
    axis.encoder.encode({cells[axis.leaf]}, [&](std::span<const std::string_view> keys) {
      for (const std::string_view key : keys) axis.ranks.push_back(curve_.rank(number, key));
    });
  });
  std::vector<std::uint64_t> places(cells[0]->length());
  const std::size_t parts = team_.size();
  team_.for_each(parts, [&](std::size_t part) {
    std::array<std::uint32_t, HilbertOrder::kMostColumns> point;
    for (std::size_t row = places.size() * part / parts; row < places.size() * (part + 1) / parts;
         ++row) {
      for (std::size_t axis = 0; axis < axes_.size(); ++axis) point[axis] = axes_[axis].ranks[row];
      places[row] = curve_.index({point.data(), axes_.size()});
    }
  });
  return std::make_shared<arrow::UInt64Array>(cells[0]->length(),
                                              arrow::Buffer::FromVector(std::move(places)));
}

}  // namespace spillway::parquet_files
