// What every format of text gives: a batch of rows, and of each the cells that a sort needs.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "libsort/keys/cell.h"
#include "libsort/records/record_scanner.h"
#include "libsort/records/schema.h"

namespace spillway {

// A batch stays in the cache while it is read, a column at a time.
constexpr std::size_t kBatchRows = 512;
constexpr std::size_t kBatchBytes = 32 * kKiB;

// Each thread has its own. What it gives is valid until it reads again, and while the records are.
class CellReader {
 public:
  virtual ~CellReader() = default;

  // Reads the first of the whole `records`: at least one, and at most `most`. Returns their extent,
  // with the terminators. Throws Error (bad_input) if one of them is malformed.
  virtual Extent read(std::string_view records, std::size_t most) = 0;

  // Without their terminators. Slack follows each.
  [[nodiscard]] std::span<const std::string_view> rows() const { return rows_; }
  [[nodiscard]] std::span<const Cell> column(std::size_t number) const {
    return std::span(columns_[number]).first(rows_.size());
  }
  // Whether the row holds nothing at all, as an empty line does.
  [[nodiscard]] virtual bool is_blank(std::size_t /*row*/) { return false; }

  // For a table: a row's fields as they are written. The list is valid until the next call.
  [[nodiscard]] virtual std::size_t field_count(std::size_t /*row*/) const { return 0; }
  virtual std::span<const std::string_view> fields(std::size_t /*row*/) { return {}; }

 protected:
  explicit CellReader(std::size_t columns) : columns_(columns) {}

  // Sets rows_, and returns what read() does.
  Extent find_rows(std::string_view records, std::size_t most, const RecordFraming& framing);
  // For as many rows as there are.
  std::span<Cell> cells_of(std::size_t column) {
    if (columns_[column].size() < rows_.size()) columns_[column].resize(rows_.size());
    return std::span(columns_[column]).first(rows_.size());
  }

  std::vector<std::string_view> rows_;

 private:
  std::vector<std::vector<Cell>> columns_;
};

using CellReaderFactory = std::function<std::unique_ptr<CellReader>()>;

// For records that have no cells.
CellReaderFactory plain_readers(const RecordFraming& framing);

}  // namespace spillway
