// Writes the rows of a table as CSV, as TSV or as JSON Lines, whatever their own dialect is.
#pragma once

#include "libsort/engine/output_writer.h"
#include "libsort/query/record_options.h"
#include "libsort/query/result_table.h"
#include "libsort/records/row_index.h"

namespace spillway {

// Makes `output`, which prints the rows of `table`, print them in `format`. Borrows the table.
void convert_output(const Table& table, TableFormat format, const LocalePointer& locale,
                    OutputFormat& output);

// The same for one row at a time. Each thread has its own.
class RowConverter {
 public:
  RowConverter(const Table& table, TableFormat format, const LocalePointer& locale);

  // With its line end, unless the format has none.
  [[nodiscard]] std::string header() const;
  // Slack follows the row. The result is valid until the next call.
  std::string_view convert(std::string_view row);

 private:
  struct Field {
    std::size_t place = 0;
    std::string name;
    std::string prefix;
    std::shared_ptr<const CellValues> numbers;  // For JSON, if they are as a user wrote them.
  };

  void append_json(const Field& field, const Cell& cell);

  const Table& table_;
  const std::optional<Dialect> dialect_;  // Nothing for JSON.
  std::vector<Field> fields_;
  RowIndex index_;
  Arena arena_;
  std::string number_;
  std::string text_;
};

// Throws Error (bad_input) if the row has a cell past the table's last column.
void refuse_extra_cells(const Table& table, std::span<const std::string_view> fields);

}  // namespace spillway
