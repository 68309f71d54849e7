// The cells of a top-level column as the fields of a table, and back. A nested value is JSON, in
// which a map is an object.
#pragma once

#include <parquet/arrow/schema.h>

#include "libsort/keys/cell.h"
#include "libsort/parquet/cell_arrays.h"
#include "libsort/parquet/columns.h"
#include "libsort/parquet/value_text.h"

namespace spillway::parquet_files {

// Thread-safe.
class SchemaText {
 public:
  // Borrows the schema, whose cells are no ranks.
  explicit SchemaText(const FileSchema& schema);

  [[nodiscard]] ColumnType type(std::size_t column) const;

  // Appends the rows from `begin` to `end` in kCsvDialect. A column whose arrays are null stays
  // empty.
  void print_rows(const arrow::ArrayVector& cells, std::int64_t begin, std::int64_t end,
                  std::string& out) const;
  // Adds cells to each of that column's builders, among those of all leaves. `room` is scratch.
  // Throws Error (bad_input).
  void parse(std::size_t column, std::span<const Cell> cells, std::span<CellBuilder> builders,
             std::string& room) const;

 private:
  using Field = parquet::arrow::SchemaField;
  class JsonPrinter;
  class JsonParser;

  const FileSchema& schema_;
  parquet::arrow::SchemaManifest manifest_;
  std::vector<ValueText> values_;  // By leaf.
};

}  // namespace spillway::parquet_files
