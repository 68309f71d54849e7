// The top-level columns of a Parquet file, each with all that writing it needs.
#pragma once

#include <arrow/type.h>
#include <parquet/schema.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libsort/keys/column_type.h"
#include "libsort/parquet/categories.h"
#include "libsort/parquet/dictionary.h"

namespace spillway::parquet_files {

class KeyValues;
class Table;

// How the inputs store a leaf. The output does the same.
struct LeafStyle {
  std::optional<parquet::Compression::type> codec;  // Of the first chunk, as are the next two.
  std::optional<parquet::Encoding::type> encoding;  // For the values that no dictionary has.
  bool has_dictionary = true;
  bool has_known_type = true;     // Or else its logical type is newer than Arrow's library.
  bool has_bloom_filter = false;  // In any chunk.
  std::shared_ptr<const arrow::KeyValueMetadata> key_values;  // If all chunks have the same.
  std::unique_ptr<Categories> categories;
  std::unique_ptr<Dictionary> dictionary;  // If there is one, the cells are ranks in it.

  [[nodiscard]] bool has_categories() const { return categories && categories->size_bytes() > 0; }
};

}  // namespace spillway::parquet_files

struct spillway::ColumnOrigin {
  // A new column, in the way that Arrow's library stores that field.
  static ColumnOrigin of(const std::shared_ptr<arrow::Field>& field);
  static ColumnOrigin of(const parquet::schema::NodePtr& node);

  [[nodiscard]] const std::string& name() const { return node->name(); }
  void rename(const std::string& name);
  // Returns false if it is a repeated one, which no row can lack.
  bool allow_nulls();

  parquet::schema::NodePtr node;           // It has only types that Arrow's library can write.
  std::shared_ptr<arrow::Field> field;     // As Arrow's readers give it.
  std::shared_ptr<arrow::Field> declared;  // As the stored Arrow schema has it.
  // The input's own description of the node and of those below it, which Arrow's library would not
  // all repeat. Empty once that is no longer true.
  std::vector<std::string> stored_nodes;
  std::vector<std::shared_ptr<parquet_files::LeafStyle>> styles;  // By leaf.
  std::string input_name;                       // Of the file that has given it its type.
  const parquet_files::Table* table = nullptr;  // That it is from, if any.
};

namespace spillway::parquet_files {

using Column = ColumnOrigin;

// A copy of the whole tree, since a node can have only one parent. Arrow's library reads a logical
// type that it does not know, but cannot write one, so the copy has none.
parquet::schema::NodePtr copy_node(const parquet::schema::Node& node, const std::string& name,
                                   parquet::Repetition::type repetition);

// A node that is like `model`, but for its fields.
parquet::schema::NodePtr make_group(const parquet::schema::Node& model, const std::string& name,
                                    parquet::Repetition::type repetition,
                                    const parquet::schema::NodeVector& fields);

// As Arrow's readers give it where no schema is stored.
std::shared_ptr<arrow::Field> field_of(const parquet::schema::Node& node);

// Columns side by side, and their leaves.
class FileSchema {
 public:
  explicit FileSchema(std::vector<Column> columns, const std::string& root_name = "schema");
  FileSchema(const FileSchema&) = delete;
  FileSchema& operator=(const FileSchema&) = delete;

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] const parquet::SchemaDescriptor& leaves() const { return leaves_; }
  [[nodiscard]] int leaf_count() const { return leaves_.num_columns(); }
  // Also for the place after the last column.
  [[nodiscard]] int first_leaf(std::size_t column) const { return first_leaves_[column]; }
  [[nodiscard]] std::size_t column_of(int leaf) const {
    return std::ranges::upper_bound(first_leaves_, leaf) - first_leaves_.begin() - 1;
  }
  [[nodiscard]] LeafStyle& style(std::size_t leaf) const { return *styles_[leaf]; }
  [[nodiscard]] std::span<LeafStyle* const> styles() const { return styles_; }
  [[nodiscard]] std::shared_ptr<arrow::DataType> cell_type_of(int leaf) const;
  [[nodiscard]] arrow::FieldVector fields() const;
  // Whether a sort orders that column as Parquet defines for its type.
  [[nodiscard]] bool has_standard_order(std::size_t column) const;

 private:
  const std::vector<Column> columns_;
  parquet::SchemaDescriptor leaves_;
  std::vector<int> first_leaves_ = {0};
  std::vector<LeafStyle*> styles_;
};

int count_leaves(const parquet::schema::Node& node);
int count_nodes(const parquet::schema::Node& node);  // With itself.

}  // namespace spillway::parquet_files
