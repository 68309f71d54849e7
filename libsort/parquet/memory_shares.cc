#include "libsort/parquet/memory_shares.h"

#include <malloc.h>

#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/keys/hilbert.h"
#include "libsort/parquet/batch_reader.h"
#include "libsort/parquet/output.h"

namespace spillway::parquet_files {
namespace {

constexpr std::size_t kLeastSorterBytes = 8 * kMiB;
constexpr std::size_t kLeastRowGroupBytes = 3 * kMiB;
constexpr std::size_t kMostRowGroupBytes = 256 * kMiB;
constexpr std::size_t kMostSparePageBytes = 32 * kMiB;
// The code of Arrow's that has not run yet, and gaps in the heap.
constexpr std::size_t kLaterBytes = 10 * kMiB;
// What the sorter and the batches take for each column, and the least that it has of a row group.
constexpr std::size_t kLeafBytes = 8 * kKiB;

// For each thread. At Arrow's own levels, only Brotli takes more than the encoders have to spare.
std::size_t compressor_bytes(const FileSortOptions& options, const Table& table) {
  if (options.output_codec)
    return parquet_compression(OutputCodec::choose(options.output_codec, "")).memory_bytes;
  const auto is_brotli = [](const LeafStyle* style) {
    return style->codec == parquet::Compression::BROTLI;
  };
  return std::ranges::any_of(table.schema().styles(), is_brotli) ? 20 * kMiB : 0;
}

}  // namespace

MemoryShares divide_memory(const FileSortOptions& options, const Table& table,
                           const ReadingNeeds& reading, std::size_t budget_bytes,
                           unsigned threads) {
  malloc_trim(0);
  const std::size_t leaves = table.schema().leaf_count();
  const std::size_t fixed_bytes =
      leaves * kLeafBytes + HilbertOrder::memory_bytes(options.cluster_by.size()) +
      (options.limits_process ? resident_bytes() + kLaterBytes + threads * kMiB
                              : table.dictionary_bytes());
  const std::size_t reading_bytes =
      reading.page_bytes + 5 * (BatchReader::kBatchBytes + reading.row_bytes) / 2;
  // The sorter keeps to its budget while no record has more than a sixth of it.
  const std::size_t least_sorter_bytes =
      std::max(kLeastSorterBytes, 6 * reading.row_bytes) + (options.merge ? 2 * reading_bytes : 0);
  const std::size_t codec_bytes = compressor_bytes(options, table);
  const auto shares_of = [&](std::size_t total_bytes) {
    const std::size_t free_bytes = minus(total_bytes, fixed_bytes);
    const std::size_t ample_bytes = minus(free_bytes, least_sorter_bytes);
    const std::size_t row_group_bytes = std::max(
        std::clamp(ample_bytes / 5, kLeastRowGroupBytes, kMostRowGroupBytes), leaves * kLeafBytes);
    const std::size_t writing_bytes =
        Output::memory_bytes(table.schema(), row_group_bytes, reading.row_bytes, threads) +
        threads * codec_bytes;
    const std::size_t needed_bytes = std::max(options.merge ? 0 : reading_bytes, writing_bytes);
    const std::size_t spare_page_bytes =
        std::min(minus(ample_bytes, needed_bytes) / 6, kMostSparePageBytes);
    return MemoryShares{minus(free_bytes, needed_bytes + spare_page_bytes), row_group_bytes,
                        spare_page_bytes};
  };

  std::size_t needed_bytes = budget_bytes;
  while (shares_of(needed_bytes).sorter_bytes < least_sorter_bytes)
    needed_bytes += needed_bytes / 64 + kMiB;
  if (needed_bytes == budget_bytes || !options.settings.memory_bytes)
    return shares_of(needed_bytes);
  throw Error(ErrorCode::invalid_argument,
              "sorting " + table.first_name() + " needs a " + memory_budget() + " of " +
                  in_mebibytes(needed_bytes + 2 * kMiB) + ", for Arrow's library, " +
                  format_bytes(reading.page_bytes) + " for the pages of its " +
                  std::to_string(leaves) + " columns, and rows of " +
                  format_bytes(reading.row_bytes));
}

}  // namespace spillway::parquet_files
