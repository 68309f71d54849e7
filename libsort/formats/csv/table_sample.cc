#include "libsort/formats/csv/table_sample.h"

#include <map>

#include "libsort/base/text.h"
#include "libsort/keys/cell_types.h"

namespace spillway {
namespace {

constexpr std::size_t kRowsMeasured = 200;
constexpr std::size_t kCommentsKept = 8;
constexpr std::size_t kRowsListed = 2000;
constexpr std::size_t kRowsCompared = 20;
constexpr std::size_t kColumnsCompared = 64;

// #CHROM and #ff0000 are cells.
bool is_comment_line(std::string_view record) {
  if (record.starts_with("##"))
    return !record.starts_with("####") || record.find(' ') != record.npos;
  return (consume(record, "#") || consume(record, "//")) &&
         (trim(record).empty() || record.starts_with(' '));
}

// Excel reads, and some programs write, a first line that names the separator.
bool names_separator(std::string_view record) {
  return equal_ignoring_case(record.substr(0, 4), "sep=") && trim(record).size() <= 5;
}

}  // namespace

bool is_like_value(std::string_view cell) {
  const auto* const first = std::find_if(
      cell.begin(), cell.end(), [](char byte) { return is_digit(byte) || is_ascii_letter(byte); });
  cell = trim(cell);
  const bool is_unit = cell.starts_with("1/") && cell.size() > 2 && is_ascii_letter(cell[2]);
  return first < cell.end() && is_digit(*first) && !is_unit && !cell.starts_with('[');
}

// A last record without a terminator counts only if nothing can follow it.
template <typename Visit>
void TableSample::for_each_record(Visit visit) const {
  RecordScanner scanner(framing_);
  std::string_view rest = preview_.text;
  bool goes_on = true;
  scanner.for_each(preview_.text, [&](std::string_view record) {
    rest = {record.end() + 1, rest.end()};
    return goes_on = visit(record);
  });
  if (goes_on && !rest.empty() && preview_.is_whole && !scanner.quotes().open_quote()) visit(rest);
}

TableSample::TableSample(const Preview& preview, const Dialect& dialect,
                         std::size_t stated_header_records)
    : preview_(preview),
      framing_{dialect.terminator, 0, dialect.quoted ? dialect.separator : std::nullopt,
               dialect.backslashes},
      dialect_(dialect) {
  std::size_t measured = 0;
  std::size_t comments = 0;
  for_each_record([&](std::string_view record) {
    ++records_;
    if (dialect_.is_empty(record)) return true;
    rows_.push_back(measure(record));
    // Of a long stated header, too, only the end matters.
    const bool is_above =
        rows_.back().is_comment || records_ + kRowsMeasured < stated_header_records;
    comments = is_above ? comments + 1 : 0;
    if (comments > kCommentsKept) rows_.erase(rows_.end() - kCommentsKept);
    measured += is_above || records_ < stated_header_records ? 0 : 1;
    return measured < kRowsMeasured;
  });

  // Titles are narrow, so a tie goes to the wider rows.
  std::map<std::size_t, std::size_t> counts;
  for (const SampleRow& row : rows_) {
    if (!row.is_comment && row.number >= stated_header_records) ++counts[row.extent];
  }
  std::size_t most = 0;
  for (const auto& [extent, count] : counts) {
    if (count < most) continue;
    most = count;
    width_ = extent;
  }
}

SampleRow TableSample::measure(std::string_view record) const {
  SampleRow row{
      .text = record,
      .number = records_,
      .is_comment = is_comment_line(record) || (records_ == 1 && names_separator(record))};
  Arena arena;
  for (const std::string_view field : dialect_.fields(record)) {
    ++row.cells;
    if (trim(dialect_.value_of(field, arena)).empty()) continue;
    ++row.filled;
    row.extent = row.cells;
    row.starts_filled |= row.cells == 1;
  }
  return row;
}

std::vector<std::string> TableSample::first_cells(std::size_t row) const {
  std::vector<std::string> cells;
  Arena arena;
  for (const std::string_view field : dialect_.fields(rows_[row].text)) {
    cells.emplace_back(trim(dialect_.value_of(field, arena)));
    if (cells.size() == kColumnsCompared) break;
  }
  return cells;
}

std::vector<bool> TableSample::value_columns(std::size_t row) const {
  std::vector<int> values(kColumnsCompared);
  std::vector<int> words(kColumnsCompared);
  for (std::size_t below = row + 1; below < std::min(rows_.size(), row + 1 + kRowsCompared);
       ++below) {
    if (rows_[below].is_comment) continue;
    const std::vector<std::string> cells = first_cells(below);
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (!is_missing(cells[column])) ++(is_like_value(cells[column]) ? values : words)[column];
    }
  }
  std::vector<bool> columns(kColumnsCompared);
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = values[i] > words[i];
  return columns;
}

RowKind TableSample::kind(std::size_t row) const {
  const std::vector<bool> has_values = value_columns(row);
  const std::vector<std::string> cells = first_cells(row);
  const auto year = [&](std::size_t column) {
    std::string_view digits = cells[column];
    const std::uint64_t number = take_count(digits).value_or(0);
    return digits.empty() && number >= 1900 && number <= 2100 ? number : 0;
  };
  RowKind kind = RowKind::unknown;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    // Years in a row name their columns.
    if (column > 0 && year(column - 1) != 0 && year(column) == year(column - 1) + 1) {
      return RowKind::labels;
    }
    if (!has_values[column] || is_missing(cells[column]) || kind == RowKind::data) continue;
    kind = is_like_value(cells[column]) ? RowKind::data : RowKind::labels;
  }
  return kind;
}

std::size_t TableSample::stray_quotes() const {
  RecordScanner scanner(framing_);
  scanner.whole_records(preview_.text);
  return scanner.quotes().loose_quotes() + (scanner.quotes().runaway_quote() ? 1 : 0) +
         (preview_.is_whole && scanner.quotes().open_quote() ? 1 : 0);
}

std::vector<std::string_view> TableSample::body(std::size_t header_records) const {
  std::vector<std::string_view> rows;
  std::size_t number = 0;
  for_each_record([&](std::string_view record) {
    if (++number > header_records && !dialect_.is_empty(record)) rows.push_back(record);
    return rows.size() < kRowsListed;
  });
  return rows;
}

}  // namespace spillway
