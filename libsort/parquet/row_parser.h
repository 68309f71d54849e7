// Turns the rows of a result, which are text, into cells.
//
// A column that came from Parquet gets the type that it had. One of numbers or dates gets the
// narrowest that holds all its cells, by its census. Any other is of strings.
#pragma once

#include "libsort/parquet/schema_text.h"
#include "libsort/query/result_table.h"

namespace spillway::parquet_files {

// Thread-safe.
class RowParser {
 public:
  // Borrows the result, which is a table.
  RowParser(const ResultTable& result, const LocalePointer& locale);

  [[nodiscard]] const FileSchema& schema() const { return schema_; }
  // The place there of one of the table's fields. Nothing if that is hidden.
  [[nodiscard]] std::optional<std::size_t> column_of(std::size_t field) const;
  // Null unless the columns are all those of one table.
  [[nodiscard]] const KeyValues* key_values() const { return key_values_; }

  // Each of `rows` has its terminator, and slack follows. Throws Error (bad_input).
  [[nodiscard]] arrow::ArrayVector parse(std::string_view rows) const;

 private:
  struct Source {
    std::size_t field = 0;
    std::optional<CellValues> values;  // Nothing where the text is as Parquet's values are printed.
  };

  [[nodiscard]] std::vector<Column> make_columns(const ResultTable& result,
                                                 const LocalePointer& locale);
  void add_values(const CellValues& values, int leaf, std::span<const Cell> cells,
                  CellBuilder& builder) const;
  void check_text(std::size_t column, const arrow::Array& cells) const;

  const spillway::Table& table_;
  std::vector<Source> sources_;  // By column.
  const KeyValues* key_values_ = nullptr;
  const FileSchema schema_;
  const SchemaText text_;
};

}  // namespace spillway::parquet_files
