#include "libsort/parquet/table_sink.h"

#include <deque>
#include <unordered_set>

#include "libsort/base/errors.h"
#include "libsort/parquet/arrow_calls.h"
#include "libsort/parquet/data_set_writer.h"
#include "libsort/parquet/page_pool.h"
#include "libsort/parquet/row_parser.h"

namespace spillway::parquet_files {
namespace {

template <typename Action>
auto converting(Action action) {
  return call_arrow(action, [](const std::string& cause) {
    return Error(ErrorCode::bad_input, "cannot convert the result to Parquet: " + cause);
  });
}

// A dictionary that overflows costs time, and keeps other threads from compressing the column's
// pages. The inputs of Parquet tell which to expect. For new columns, the first rows do.
void forgo_dictionaries(const FileSchema& schema, const arrow::ArrayVector& cells) {
  constexpr std::int64_t kLeastRows = 2000;
  const std::int64_t rows = cells[0]->length();
  for (int leaf = 0; rows >= kLeastRows && leaf < schema.leaf_count(); ++leaf) {
    if (schema.style(leaf).codec) continue;
    const CellArray array(*cells[leaf]);
    std::unordered_set<std::string_view> values;
    for (std::int64_t row = 0; row < rows; ++row) values.insert(array[row]);
    schema.style(leaf).has_dictionary = std::ssize(values) < rows - rows / 20;
  }
}

// The caller gathers rows into blocks, which any member parses. They are written in order.
class ParquetSink final : public TableSink {
 public:
  ParquetSink(const SortRequest& request, const ResultTable& result, OutputFiles& files, Team& team)
      : team_(team),
        terminator_(result.framing.terminator),
        most_pending_(std::clamp<std::size_t>(request.sink_bytes / 8 / kBlockMemoryBytes, 1,
                                              team.size() + 1)),
        parser_(result, request.records.ordering.locale),
        writer_(request, parser_.schema(), layout_for(request, result), files, team, pool_) {
    pool_.trim(request.sink_bytes / 16);
  }

  void add(std::string_view row, double share) override {
    if (!filling_) {
      if (free_.empty()) free_.push_back(std::make_shared<Block>());
      filling_ = std::move(free_.back());
      free_.pop_back();
    }
    *copy_exactly(filling_->text.extend(row.size() + 1), row) = terminator_;
    filling_->share += share;
    // An empty field is one byte of text, and may be a cell of nine.
    filling_->cell_count += parser_.schema().leaf_count();
    if (filling_->text.size() >= kBlockBytes || filling_->cell_count >= kBlockBytes / 4)
      end_block(most_pending_);
  }

  std::uint64_t finish() override {
    end_block(0);
    return writer_.finish();
  }

 private:
  struct Block {
    columnar::Buffer text;
    double share = 0;
    std::size_t cell_count = 0;
    arrow::ArrayVector cells;
    std::atomic<bool> is_parsed = false;
  };

  static constexpr std::size_t kBlockBytes = 512 * kKiB;
  static constexpr std::size_t kBlockMemoryBytes = 3 * kBlockBytes;  // With its cells.

  [[nodiscard]] DataSetLayout layout_for(const SortRequest& request,
                                         const ResultTable& result) const {
    DataSetLayout layout{.key_values = parser_.key_values()};
    const std::size_t room =
        minus(request.sink_bytes / 16 * 15, (most_pending_ + 1) * kBlockMemoryBytes);
    layout.row_group_bytes = room / 2;
    while (layout.row_group_bytes > 2 * kMiB &&
           Output::memory_bytes(parser_.schema(), layout.row_group_bytes, 0, team_.size()) > room)
      layout.row_group_bytes -= layout.row_group_bytes / 8;
    for (const std::size_t field : result.partition_fields) {
      const std::optional<std::size_t> column = parser_.column_of(field);
      if (!column)
        throw UsageError(in_quotes(result.table->name_at(field)) +
                         " lies within a column; for Parquet, partition by a whole one");
      layout.partition_columns.push_back(*column);
    }
    for (const std::size_t field : result.key_fields) {
      if (const std::optional<std::size_t> column = parser_.column_of(field))
        layout.key_columns.push_back(*column);
    }
    for (const auto& [field, descending] : result.order) {
      const std::optional<std::size_t> column = parser_.column_of(field);
      if (!column || !parser_.schema().has_standard_order(*column)) break;
      layout.order.push_back({*column, descending});
    }
    return layout;
  }

  void end_block(std::size_t pending) {
    if (filling_) {
      team_.post_short(team_.lock(), [this, block = pending_.emplace_back(std::move(filling_))](
                                         unsigned /*member*/) {
        block->cells = converting([&] {
          return parser_.parse({block->text.data(), block->text.size()});
        });
        block->is_parsed = true;
      });
    }
    for (; pending_.size() > pending || (!pending_.empty() && pending_.front()->is_parsed);
         pending_.pop_front()) {
      Block& block = *pending_.front();
      team_.await_short([&] { return block.is_parsed.load(); });
      if (std::exchange(is_first_, false)) forgo_dictionaries(parser_.schema(), block.cells);
      writer_.add(std::exchange(block.cells, {}), std::exchange(block.share, 0));
      block.text.clear();
      block.cell_count = 0;
      block.is_parsed = false;
      free_.push_back(pending_.front());
    }
  }

  Team& team_;
  const char terminator_;
  const std::size_t most_pending_;
  const RowParser parser_;
  PagePool pool_;
  DataSetWriter writer_;
  bool is_first_ = true;
  std::shared_ptr<Block> filling_;
  std::deque<std::shared_ptr<Block>> pending_;
  std::vector<std::shared_ptr<Block>> free_;
};

}  // namespace

std::unique_ptr<TableSink> make_table_sink(const SortRequest& request, const ResultTable& result,
                                           OutputFiles& files, Team& team) {
  return converting([&] { return std::make_unique<ParquetSink>(request, result, files, team); });
}

}  // namespace spillway::parquet_files
