// What the inputs are together: their columns, united by name, and their metadata.
//
// The stored columns come first. Then come those that only the inputs' paths have, and last the
// labels of a pandas RangeIndex.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "libsort/formats/arrow/pandas_index.h"
#include "libsort/parquet/cell_reader.h"
#include "libsort/parquet/key_values.h"
#include "libsort/parquet/partitions.h"
#include "libsort/parquet/reading_needs.h"
#include "libsort/parquet/schema_union.h"

namespace spillway::parquet_files {

using RowGroupPlace = std::pair<std::size_t, std::size_t>;  // The input, and the row group in it.

struct TableOptions {
  InputList inputs;
  std::optional<std::string> output;  // A file that the rows go to. Its path may keep some columns.
  std::string temp_directory;
  bool keeps_all_rows = false;
  std::function<void()> between_steps;  // Is called now and then, and may throw.
};

// It opens the inputs one at a time, as there may be thousands. Inputs that do not fit together are
// Error (bad_input).
class Table {
 public:
  using Visit =
      std::function<void(const Input&, parquet::RowGroupReader&, std::span<const LeafSource>)>;

  // Reads the footers, and the headers of the pages. Borrows the pool.
  Table(TableOptions options, arrow::MemoryPool& pool);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  // These read pages, so call them once it is known that those fit in memory. The second is
  // optional, and makes the cells of some leaves ranks.
  void read_categories();
  void read_dictionaries();

  // Throws Error (io) unless it is the file that the constructor saw.
  [[nodiscard]] std::unique_ptr<Input> open(std::size_t number) const;
  // One for each stored leaf.
  [[nodiscard]] std::vector<LeafSource> sources_in(const Input& input) const;
  void for_each_row_group(const Visit& visit) const;
  // The cells of a leaf that this input does not store, for its rows from `first_row` on. Null
  // unless its path or its index has them.
  [[nodiscard]] std::shared_ptr<arrow::Array> other_cells(std::size_t number, int leaf,
                                                          std::int64_t first_row,
                                                          std::int64_t rows) const;

  [[nodiscard]] const FileSchema& schema() const { return *schema_; }
  [[nodiscard]] const KeyValues& key_values() const { return *key_values_; }
  [[nodiscard]] const ReadingNeeds& reading_needs() const { return needs_; }
  [[nodiscard]] std::size_t input_count() const { return inputs_.size(); }
  [[nodiscard]] std::int64_t row_count() const { return row_count_; }
  [[nodiscard]] std::uint64_t stored_bytes() const { return stored_bytes_; }
  [[nodiscard]] std::size_t dictionary_bytes() const;
  [[nodiscard]] const std::string& first_name() const { return first_name_; }
  // Whether every input stores just the table's columns, and in the table's way.
  [[nodiscard]] bool is_as_stored() const {
    return is_uniform_ && stored_columns_ == schema_->columns().size();
  }
  [[nodiscard]] bool has_labels() const { return has_labels_; }
  // Throws if that column has an order which the inputs have not kept.
  void check_key(std::size_t place) const;

 private:
  struct Seen {
    FileStamp stamp;
    std::size_t schema_hash = 0;
    std::optional<columnar::RangeIndex> index;  // Nothing if pandas would number its rows from 0.
    std::int64_t first_label = 0;               // In that index.
  };

  void add_input(const Input& input, std::vector<Column>& columns);
  void add_columns(const Input& input, std::vector<Column>& columns);
  void add_labels(const Input& first, std::vector<Column>& columns);
  void add_column(Column column, std::vector<Column>& columns);

  const TableOptions options_;
  arrow::MemoryPool& pool_;
  std::string first_name_;
  std::vector<Seen> inputs_;
  std::optional<KeyValues> key_values_;
  std::optional<FileSchema> schema_;
  std::size_t stored_columns_ = 0;
  bool is_uniform_ = true;
  std::map<std::size_t, std::vector<std::optional<Partition>>> partitions_;  // By column and input.
  std::vector<std::size_t> unordered_;  // The places of such columns.
  bool has_labels_ = false;
  bool has_one_pandas_description_ = true;
  ReadingNeeds needs_;
  std::int64_t row_count_ = 0;
  std::uint64_t stored_bytes_ = 0;
};

// Keeps the last input open that it was asked for.
class OpenInput {
 public:
  // Borrows the table.
  explicit OpenInput(const Table& table) : table_(table) {}

  const Input& operator()(std::size_t number) {
    if (!input_ || number != number_) input_ = table_.open(number_ = number);
    return *input_;
  }

 private:
  const Table& table_;
  std::unique_ptr<Input> input_;
  std::size_t number_ = 0;
};

}  // namespace spillway::parquet_files
