#include "libsort/parquet/table_reader.h"

#include <numeric>

namespace spillway::parquet_files {
TableReader::TableReader(const Table& table, std::size_t input, Team& team, Options options)
    : table_(table),
      number_(input),
      team_(team),
      options_(std::move(options)),
      input_(table.open(input)),
      sources_(table.sources_in(*input_)) {
  if (!options_.leaves.empty()) return;
  options_.leaves.resize(table.schema().leaf_count());
  std::iota(options_.leaves.begin(), options_.leaves.end(), 0);
}

bool TableReader::open_row_group() {
  batches_.reset();
  for (row_group_ = {}; !row_group_.reader; ++next_row_group_) {
    if (next_row_group_ >= std::min(input_->row_group_count(), options_.end_row_group))
      return false;
    if (options_.left_out == nullptr || !options_.left_out->contains({number_, next_row_group_}))
      row_group_ = input_->open_row_group(next_row_group_);
  }
  std::vector<LeafCells> stored;
  for (const int leaf : options_.leaves) {
    const std::optional<int> own =
        leaf < std::ssize(sources_) ? sources_[leaf].leaf() : std::nullopt;
    if (own) stored.push_back({*own, table_.schema().style(leaf).dictionary.get()});
  }
  batches_.emplace(*input_, *row_group_.reader, std::move(stored), options_.batch_bytes);
  return true;
}

arrow::ArrayVector TableReader::next(const std::function<void()>& beside) {
  arrow::ArrayVector cells;
  input_->reading([&] {
    if ((!batches_ || batches_->at_end()) && !open_row_group()) return input_->verify_unchanged();
    arrow::ArrayVector stored;
    const std::int64_t rows = batches_->read(team_, stored, beside);
    auto next_stored = stored.begin();
    for (const int leaf : options_.leaves) {
      const bool is_stored = leaf < std::ssize(sources_) && sources_[leaf].leaf();
      std::shared_ptr<arrow::Array>& array = cells.emplace_back(
          is_stored ? *next_stored++ : table_.other_cells(number_, leaf, row_, rows));
      if (is_stored || !array)
        array =
            sources_[leaf].cast(array, rows, *input_->metadata().schema(), table_.schema(), leaf);
    }
    row_ += rows;
  });
  return cells;
}

BatchesAhead::BatchesAhead(const Table& table, std::size_t input, Team& team,
                           TableReader::Options options)
    : team_(team), shared_(new Shared{{table, input, team, std::move(options)}}) {
  post();
}

void BatchesAhead::post() {
  shared_->is_ready = false;
  team_.post_short(team_.lock(), [shared = shared_](unsigned /*member*/) {
    shared->cells = shared->reader.next();
    shared->is_ready = true;
  });
}

arrow::ArrayVector BatchesAhead::next() {
  team_.await_short([this] { return shared_->is_ready.load(); });
  arrow::ArrayVector cells = std::exchange(shared_->cells, {});
  if (!cells.empty()) post();
  return cells;
}

void read_table(const Table& table, Team& team, const TableReader::Options& options,
                const std::function<bool(arrow::ArrayVector)>& take) {
  arrow::ArrayVector held;
  bool goes_on = true;
  const auto pass_on = [&] {
    if (!held.empty() && goes_on) goes_on = take(std::exchange(held, {}));
  };
  for (std::size_t input = 0; goes_on && input < table.input_count(); ++input) {
    TableReader reader(table, input, team, options);
    for (arrow::ArrayVector cells; goes_on && !(cells = reader.next(pass_on)).empty();)
      held.swap(cells);
  }
  pass_on();
}

}  // namespace spillway::parquet_files
