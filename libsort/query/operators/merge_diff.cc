#include "libsort/query/operators/merge_diff.h"

#include "libsort/base/errors.h"
#include "libsort/query/operators/paired_cells.h"
#include "libsort/query/operators/row_writer.h"
#include "libsort/records/row_index.h"

namespace spillway {
namespace {

constexpr std::size_t kOld = 0;
constexpr std::size_t kNew = 1;

Dialect dialect_of_diff(const Table& old) {
  const Dialect dialect = old.output_dialect();
  return {dialect.terminator, dialect.separator.value_or(','), true, dialect.backslashes};
}

// A key's new row comes before its old one, and waits for it.
class MergeDiff final : public Printer {
 public:
  MergeDiff(const Join& join, const KeyedLayout& layout, std::shared_ptr<const PairedCells> cells)
      : sides_{&join.left, &join.right},
        layout_(layout),
        cells_(std::move(cells)),
        output_(dialect_of_diff(*join.left.table)),
        indexes_{RowIndex(join.left.table->dialect), RowIndex(join.right.table->dialect)} {}

  void print(std::span<const SortedRecord> records, Emit& emit) override {
    for (const SortedRecord& record : records) {
      if (!record.repeats()) end_key(emit);
      const std::size_t side = (record.bytes().back() & kIsRight) != 0 ? kNew : kOld;
      const std::string_view row =
          without_return(layout_.payload({record.data, record.size - kJoinTrailerBytes}));
      if (std::exchange(has_row_[side], true)) refuse_repeat(side, row);
      if (side == kNew) {
        new_bytes_.grow_to(row.size());
        copy_with_slack(new_bytes_.data(), row.data(), row.size());
        new_row_ = {new_bytes_.data(), row.size()};
      } else if (!has_row_[kNew]) {
        give("removed", kOld, row, emit);
      } else if (differs(row)) {
        give("before", kOld, row, emit);
        give("after", kNew, new_row_, emit);
      }
    }
  }

  void end_key(Emit& emit) override {
    if (has_row_[kNew] && !has_row_[kOld]) give("added", kNew, new_row_, emit);
    has_row_ = {};
  }

  [[nodiscard]] std::uint64_t most_bytes(std::size_t record_bytes) const override {
    return 2 * (record_bytes + new_row_.size() + cells_->pairs().size());
  }

 private:
  bool differs(std::string_view old_row) {
    if (cells_->is_alike() && old_row == new_row_) return false;
    room_.arena.clear();
    const std::array fields = {indexes_[kOld].split(old_row), indexes_[kNew].split(new_row_)};
    const auto value = [&](std::size_t side, std::size_t pair) {
      return cells_->value(side, pair, fields[side], room_);
    };
    for (std::size_t pair = 0; pair < cells_->pairs().size(); ++pair) {
      if (value(kOld, pair) != value(kNew, pair)) return true;
    }
    return false;
  }

  void give(std::string_view change, std::size_t side, std::string_view row, Emit& emit) {
    room_.arena.clear();
    const std::span<const std::string_view> fields = indexes_[side].split(row);
    text_ = change;
    for (std::size_t pair = 0; pair < cells_->pairs().size(); ++pair)
      output_.append_cell(cells_->cell(side, pair, fields, room_), text_ += *output_.separator);
    emit(text_.append(sides_[kOld]->table->ends_in_crlf ? "\r" : ""));
  }

  [[noreturn]] void refuse_repeat(std::size_t side, std::string_view row) const {
    const std::vector<std::string> cells = sides_[side]->table->dialect.cells(row);
    std::string key;
    for (const BoundColumn& column : sides_[side]->keys) {
      const std::size_t field = column.place.fields.first;
      key += (key.empty() ? "" : " and ") + column.place.name + " " +
             in_quotes(field < cells.size() ? cells[field] : "");
    }
    throw Error(ErrorCode::bad_input, sides_[side]->name + " repeats the key " + key +
                                          ", so it is not known which row to compare; add a column "
                                          "to --on that tells them apart");
  }

  const std::array<const Side*, 2> sides_;
  const KeyedLayout layout_;
  const std::shared_ptr<const PairedCells> cells_;
  const Dialect output_;
  std::array<RowIndex, 2> indexes_;
  std::array<bool, 2> has_row_{};  // With this key.
  Pages new_bytes_;
  std::string_view new_row_;
  PairedCells::Room room_;
  std::string text_;
};

}  // namespace

Table diff_table(const Join& join) {
  const PairedCells cells(join.left, join.right, join.options.ordering.locale);
  std::vector<std::string> names = {"change"};
  for (const ColumnPair& pair : cells.pairs()) names.push_back(pair.name);
  for (std::size_t field = 1; field < names.size(); ++field) {
    if (names[field] == names[0]) names[field] = unused_name(names[field], names);
  }
  std::vector<ColumnType> types = cells.common_types();
  types.insert(types.begin(), ColumnType());
  Table table = Table::made(dialect_of_diff(*join.left.table), std::move(names), std::move(types));
  table.ends_in_crlf = join.left.table->ends_in_crlf;
  return table;
}

PrinterFactory diff_printers(const Join& join, const KeyedLayout& layout) {
  return [join, layout,
          cells = std::make_shared<const PairedCells>(join.left, join.right,
                                                      join.options.ordering.locale)] {
    return std::make_unique<MergeDiff>(join, layout, cells);
  };
}

}  // namespace spillway
