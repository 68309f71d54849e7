#include "libsort/records/cell_reader.h"

namespace spillway {
namespace {

class TableCellReader final : public CellReader {
 public:
  TableCellReader(Fields fields, bool is_padded, const std::vector<FieldRange>& columns,
                  RowCheck check)
      : fields_(std::move(fields)),
        is_padded_(is_padded),
        columns_(columns),
        check_(std::move(check)),
        scratches_(columns.size()),
        cells_(columns.size()) {
    for (const FieldRange column : columns)
      written_.resize(std::max(written_.size(), column.first + 1));
  }

  std::span<const Cell> read(std::string_view record) override {
    check_(record);
    const bool is_split = fields_.split(record, written_) > 1;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const FieldRange column = columns_[i];
      cells_[i].text = is_split && column.first == column.last
                           ? fields_.value_of(written_[column.first], scratches_[i])
                           : fields_.cell(record, column, scratches_[i]);
    }
    return cells_;
  }

  [[nodiscard]] bool is_blank(std::string_view record) const override {
    return is_padded_ ? fields_.is_empty(record) : fields_.has_only_empty_cells(record);
  }

 private:
  const Fields fields_;
  const bool is_padded_;
  const std::vector<FieldRange> columns_;
  const RowCheck check_;
  std::vector<std::string_view> written_;
  std::vector<Scratch> scratches_;
  std::vector<Cell> cells_;
};

}  // namespace

CellReaderFactory table_cell_readers(const Fields& fields, bool is_padded,
                                     std::vector<FieldRange> columns, RowCheck check) {
  return [fields, is_padded, columns = std::move(columns), check = std::move(check)] {
    return std::make_unique<TableCellReader>(fields, is_padded, columns, check);
  };
}

}  // namespace spillway
