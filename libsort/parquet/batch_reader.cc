#include "libsort/parquet/batch_reader.h"

#include <arrow/array.h>
#include <algorithm>
#include <numeric>

namespace spillway::parquet_files {
// The largest come first, as they take longest. Stored sizes do not tell what a dictionary's values
// will take, so a third of a batch is shared equally.
BatchReader::BatchReader(const Input& input, parquet::RowGroupReader& group,
                         std::vector<LeafCells> leaves, std::size_t batch_bytes)
    : input_(input),
      group_(group),
      leaves_(std::move(leaves)),
      rows_(group.metadata()->num_rows()),
      readers_(leaves_.size()),
      unsent_(leaves_.size()) {
  std::vector<double> sizes;
  for (const LeafCells& cells : leaves_) {
    const std::int64_t bytes = group.metadata()->ColumnChunk(cells.leaf)->total_uncompressed_size();
    sizes.push_back(std::max(static_cast<double>(bytes), 1.0));
  }
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  for (std::size_t place = 0; place < leaves_.size(); ++place) {
    const double share = (1 / static_cast<double>(leaves_.size()) + 2 * sizes[place] / total) / 3;
    shares_.push_back(
        {place,
         std::max(static_cast<std::size_t>(share * static_cast<double>(batch_bytes)), kKiB)});
  }
  std::ranges::stable_sort(shares_, std::greater<>(), &LeafShare::array_bytes);
}

// All leaves read up to the same row. One whose cells turn out long gets there in several arrays,
// and a batch ends wherever an array does.
std::int64_t BatchReader::read(Team& team, arrow::ArrayVector& cells,
                               const std::function<void()>& beside) {
  if (row_ == end_) {
    if (row_ > 0)
      step_ =
          std::min(longest_ == step_ ? step_ + step_ / 8 + 1 : longest_ - longest_ / 4, kMostRows);
    end_ = std::min(row_ + step_, rows_);
    longest_ = 0;
  }
  const auto decode = [&](std::size_t task) {
    const auto [place, array_bytes] = shares_[task];
    std::unique_ptr<CellReader>& reader = readers_[place];
    if (!reader) reader = CellReader::make(input_, group_, leaves_[place], array_bytes);
    if (!unsent_[place]) unsent_[place] = reader->read(end_ - row_);
  };
  team.for_each(leaves_.size(), decode, beside);
  std::int64_t count = end_ - row_;
  for (const auto& array : unsent_) count = std::min(count, array->length());
  longest_ = std::max(longest_, count);
  row_ += count;
  cells.clear();
  for (auto& array : unsent_) {
    cells.push_back(array->Slice(0, count));
    array = array->length() > count ? array->Slice(count) : nullptr;
  }
  return count;
}

}  // namespace spillway::parquet_files
