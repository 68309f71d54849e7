// What the inputs are together: the columns and the metadata of the output.
//
// The stored columns come first. Then come those that only the inputs' paths have, and last the
// labels of a pandas RangeIndex.
#pragma once

#include <set>

#include "libsort/formats/arrow/pandas_index.h"
#include "libsort/parquet/batch_reader.h"
#include "libsort/parquet/key_values.h"
#include "libsort/parquet/partitions.h"

namespace spillway::parquet_files {

// How the inputs store a leaf. The output does the same.
struct LeafStyle {
  std::optional<parquet::Compression::type> codec;  // Of the first chunk, as are the next two.
  std::optional<parquet::Encoding::type> encoding;  // For the values that no dictionary has.
  bool has_dictionary = true;
  bool has_known_type = true;     // Or else its logical type is newer than Arrow's library.
  bool has_bloom_filter = false;  // In any chunk, as is the next.
  bool has_page_index = false;
  std::shared_ptr<const arrow::KeyValueMetadata> key_values;  // If all chunks have the same.
  std::unique_ptr<Categories> categories;
  std::unique_ptr<Dictionary> dictionary;  // If there is one, the cells are ranks in it.

  [[nodiscard]] bool has_categories() const { return categories && categories->size_bytes() > 0; }
};

using RowGroupPlace = std::pair<std::size_t, std::size_t>;  // The input, and the row group in it.

// It opens the inputs one at a time, as there may be thousands. Inputs that do not fit together are
// Error (bad_input).
class Table {
 public:
  using Visit = std::function<void(const Input&, parquet::RowGroupReader&)>;

  // Reads the footers, and shows each row group to `visit`. Borrows the options and the pool.
  Table(const FileSortOptions& options, const std::string& temp_directory, arrow::MemoryPool& pool,
        const Visit& visit);

  // This reads pages, so call it once it is known that they fit in memory.
  void read_dictionaries();
  // Throws Error (io) unless it is the file that the constructor saw.
  [[nodiscard]] std::unique_ptr<Input> open(std::size_t number) const;
  void for_each_row_group(const Visit& visit) const;
  // Gives the cells of all leaves, for some rows at a time, on the calling thread, until `take`
  // returns false. Only a table that has no added columns may leave out row groups.
  void read(Workers& workers, const std::set<RowGroupPlace>& left_out,
            const std::function<bool(arrow::ArrayVector)>& take) const;

  [[nodiscard]] std::size_t input_count() const { return stamps_.size(); }
  [[nodiscard]] bool has_added_columns() const { return !partitions_.empty() || has_labels_; }
  [[nodiscard]] LeafCells cells_of(int leaf) const {
    return {leaf, styles_[leaf].dictionary.get()};
  }
  [[nodiscard]] std::shared_ptr<arrow::DataType> cell_type_of(int leaf) const;
  [[nodiscard]] std::size_t dictionary_bytes() const;
  [[nodiscard]] arrow::MemoryPool& pool() const { return pool_; }
  [[nodiscard]] const std::string& first_name() const { return first_name_; }
  [[nodiscard]] std::uint64_t stored_bytes() const { return stored_bytes_; }
  [[nodiscard]] const parquet::SchemaDescriptor& schema() const { return schema_; }
  // The top-level columns, as Arrow's readers give them.
  [[nodiscard]] const arrow::FieldVector& fields() const { return fields_; }
  [[nodiscard]] bool has_labels() const { return has_labels_; }
  // Throws if that field has an order which the inputs have not kept.
  void check_key(std::size_t place) const;
  [[nodiscard]] const std::vector<LeafStyle>& styles() const { return styles_; }
  // The first input's own description of its columns, which Arrow's library would not all repeat.
  [[nodiscard]] const thrift::Value& stored_schema() const { return stored_schema_; }
  [[nodiscard]] std::shared_ptr<const arrow::KeyValueMetadata> key_values() const;

 private:
  Table(const FileSortOptions& options, arrow::MemoryPool& pool, const Visit& visit,
        const Input& first);

  void note_styles(const parquet::RowGroupMetaData& group);
  void read_categories();
  [[nodiscard]] int stored_leaves() const;
  void add_column(const std::shared_ptr<arrow::Field>& field, parquet::schema::NodeVector& nodes);

  const FileSortOptions& options_;
  const std::string temp_directory_;
  arrow::MemoryPool& pool_;
  const std::string first_name_;
  const thrift::Value stored_schema_;
  std::vector<FileStamp> stamps_;  // By input.
  KeyValues key_values_;
  arrow::FieldVector fields_;
  arrow::FieldVector declared_fields_;  // As the stored Arrow schema has them, if there is one.
  parquet::SchemaDescriptor schema_;
  std::vector<LeafStyle> styles_;
  std::vector<PartitionColumn> partitions_;
  std::vector<std::size_t> unordered_;               // The places of such fields.
  std::optional<columnar::RangeIndex> whole_index_;  // If one spans all inputs.
  bool has_labels_ = false;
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
