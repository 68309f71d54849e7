// Unites the columns of several files by name, and casts each file's cells to the union's.
//
// A column may differ between files in whether it has nulls, in how Arrow lays it out, in the order
// of a struct's fields, and in the width of its numbers. Nothing else has one obvious meaning.
#pragma once

#include <arrow/array.h>
#include <optional>

#include "libsort/parquet/columns.h"
#include "libsort/parquet/input.h"
#include "libsort/parquet/number_type.h"

namespace spillway::parquet_files {

// Their styles are yet to be noted.
std::vector<Column> columns_of(const Input& input);

// Widens `column` to hold the values of `other` too, and returns whether the two were stored alike.
// Throws Error (bad_input), which names the column and both files.
bool unite(Column& column, const Column& other);

// Where one input has a leaf of the union.
class LeafSource {
 public:
  // One for each leaf of `column`, which is the union's. `own` is null if the input lacks it.
  static void find(const Column& column, const parquet::schema::Node* own,
                   const parquet::SchemaDescriptor& own_leaves, std::vector<LeafSource>& sources);

  // Its number in the input. Without one, all its cells are null.
  [[nodiscard]] std::optional<int> leaf() const { return leaf_; }
  // `cells` are the input's, or null if it has none. Ranks stay as they are. Throws a
  // ParquetException for an integer that no double holds.
  [[nodiscard]] std::shared_ptr<arrow::Array> cast(const std::shared_ptr<arrow::Array>& cells,
                                                   std::int64_t rows,
                                                   const parquet::SchemaDescriptor& own_leaves,
                                                   const FileSchema& schema, int leaf) const;

 private:
  struct Finder;

  std::optional<int> leaf_;
  std::vector<std::int16_t> definitions_;                     // The union's levels, by the input's.
  std::optional<std::pair<NumberType, NumberType>> numbers_;  // From and to, if they differ.
};

}  // namespace spillway::parquet_files
