// The first rows of a table, as one choice of separator and quoting cuts them.
#pragma once

#include <string>
#include <vector>

#include "libsort/records/record_scanner.h"

namespace spillway {

// The start of an input, after any byte order mark. Slack follows it.
struct Preview {
  std::string_view text;
  bool is_whole = false;
};

struct SampleRow {
  std::string_view text;
  std::size_t number = 0;  // Among all records, from 1.
  std::size_t cells = 0;
  std::size_t filled = 0;  // Cells that are not empty.
  std::size_t extent = 0;  // Cells up to the last of those.
  bool starts_filled = false;
  bool is_comment = false;
};

// What a row is, judged by its cells in the columns that have numbers or dates further down.
enum class RowKind {
  data,     // It has one too.
  labels,   // It has words there.
  unknown,  // It has nothing there, or there are no such columns.
};

class TableSample {
 public:
  TableSample(const Preview& preview, const Dialect& dialect, std::size_t stated_header_records);

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }
  [[nodiscard]] const Preview& preview() const { return preview_; }
  [[nodiscard]] RecordFraming framing() const { return framing_; }

  // Without empty rows, and with only the last few of a block of comments.
  [[nodiscard]] const std::vector<SampleRow>& rows() const { return rows_; }
  [[nodiscard]] std::vector<std::string> cells(std::size_t row) const {
    return dialect_.cells(rows_[row].text);
  }
  // The most common extent.
  [[nodiscard]] std::size_t width() const { return width_; }
  // How many records were looked at, empty ones included.
  [[nodiscard]] std::size_t records() const { return records_; }

  [[nodiscard]] RowKind kind(std::size_t row) const;
  // For each of the first few columns, whether it has numbers or dates under `row`.
  [[nodiscard]] std::vector<bool> value_columns(std::size_t row) const;

  // The quotes in all of the preview that neither open nor close a cell.
  [[nodiscard]] std::size_t stray_quotes() const;
  // The rows under the header that are not empty.
  [[nodiscard]] std::vector<std::string_view> body(std::size_t header_records) const;

 private:
  template <typename Visit>
  void for_each_record(Visit visit) const;
  [[nodiscard]] SampleRow measure(std::string_view record) const;
  [[nodiscard]] std::vector<std::string> first_cells(std::size_t row) const;

  Preview preview_;
  RecordFraming framing_;
  Dialect dialect_;
  std::vector<SampleRow> rows_;
  std::size_t records_ = 0;
  std::size_t width_ = 0;
};

// Whether a cell is like a number or a date: its first letter or digit is a digit.
bool is_like_value(std::string_view cell);

}  // namespace spillway
