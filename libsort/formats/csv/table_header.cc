#include "libsort/formats/csv/table_header.h"

#include <set>

#include "libsort/base/text.h"
#include "libsort/keys/cell_types.h"

namespace spillway {
namespace {

constexpr std::size_t kMostTitleRows = 30;

// What a row has above the columns of numbers and dates, and in the others.
enum class Words {
  none,
  like_data,   // Words, as in bob,DNF or in station,m.
  like_units,  // Words that no row of data would have: it has no name, or brackets, or several.
};

class HeaderFinder {
 public:
  HeaderFinder(const TableSample& sample, const HeaderHints& hints)
      : sample_(sample), rows_(sample.rows()), hints_(hints) {
    for (const ColumnSpec& spec : hints.columns) {
      if (!spec.is_numbered()) names_.push_back(spec.column);
    }
  }

  [[nodiscard]] TableHeader find() const {
    if (!hints_.records) return hints_.is_implied ? implied() : comments_only();
    // Where the stated lines end in units or a comment, the names are above those.
    TableHeader header = implied();
    if (header.records != hints_.records || !header.doubtful || !header.has_names_asked_for)
      return stated(*hints_.records);
    header.doubtful = header.rival = std::nullopt;
    return header;
  }

 private:
  [[nodiscard]] TableHeader implied() const {
    if (rows_.empty()) return {.records = sample_.records() + 1};
    TableHeader header = names_.empty() ? by_shape() : by_names();
    const std::size_t names = header.names.value_or(0);
    std::size_t last = names;
    while (last + 1 < rows_.size() && is_annotation(last + 1)) {
      if (may_be_data(++last) && !header.doubtful) header.doubtful = last;
    }
    header.doubtful_lacks_name = header.doubtful && has_units(*header.doubtful);
    header.records = rows_[last].number;
    header.has_names_asked_for = holds_names(names);
    return header;
  }

  // The names are in the last of the stated rows that has them.
  [[nodiscard]] TableHeader stated(std::size_t records) const {
    if (records == 0) return {.has_names_asked_for = names_.empty()};
    const std::size_t last =
        first_row(0, [&](std::size_t row) { return rows_[row].number >= records; });
    for (std::size_t row = std::min(last + 1, rows_.size()); !names_.empty() && row-- > 0;) {
      if (rows_[row].number <= records && holds_names(row)) return {records, row, true};
    }
    // Empty rows above the names are part of the header.
    if (last == rows_.size()) return {.records = std::max(records, sample_.records() + 1)};
    TableHeader header{rows_[last].number, last, holds_names(last)};
    const std::size_t lower = first_row(last, [&](std::size_t row) { return holds_names(row); });
    if (lower > last && lower < rows_.size()) header.rival = lower;
    return header;
  }

  [[nodiscard]] TableHeader comments_only() const {
    const std::size_t first = first_row(0, [&](std::size_t row) {
      return !is_remark(row) && (!rows_[row].text.starts_with('#') || is_like_data(row));
    });
    const bool has_comments =
        first > 0 && first < rows_.size() && !rows_[first].text.starts_with('#');
    if (!has_comments) return {.has_names_asked_for = true};
    TableHeader header{.records = rows_[first - 1].number, .has_names_asked_for = true};
    const std::size_t doubtful = first_row(0, [&](std::size_t row) {
      return may_be_data(row) && sample_.kind(row) != RowKind::labels;
    });
    if (doubtful < first) header.doubtful = doubtful;
    return header;
  }

  [[nodiscard]] TableHeader by_names() const {
    const std::size_t first = first_row(0, [&](std::size_t row) { return holds_names(row); });
    const TableHeader shaped = by_shape();
    if (first == rows_.size()) return {.names = shaped.names};
    // A title may have the same word as a name.
    const std::size_t start = shaped.rival.value_or(shaped.names.value_or(0));
    if (start > first && holds_names(start) && sample_.cells(start) != sample_.cells(first)) {
      return {.names = start};
    }
    // Further down, a name may be only a cell that has the same text.
    if (first <= std::max(start, first_full_row()) || follows_gap(first) ||
        sample_.kind(first) == RowKind::labels) {
      return {.names = first};
    }
    return {.names = shaped.names, .rival = first};
  }

  [[nodiscard]] TableHeader by_shape() const {
    const std::size_t full = first_full_row();
    if (full == rows_.size()) return {.names = std::min(first_plain_row(), full - 1)};
    if (is_wide_title(full)) return {.names = full + 1};
    const RowKind kind = sample_.kind(full);
    // Details of an export can be as wide as the table, but an empty line sets them off.
    if (full == 0 || kind != RowKind::labels) {
      const std::size_t next =
          first_row(full + 1, [&](std::size_t row) { return follows_gap(row); });
      if (next < std::min(rows_.size(), kMostTitleRows) && is_full(next) &&
          sample_.kind(next) == RowKind::labels && sample_.cells(next) != sample_.cells(full)) {
        return next == 1 ? TableHeader{.names = next} : TableHeader{.names = full, .rival = next};
      }
    }
    // Names are words. A row with a number or a date may be a title, if such words follow it.
    if (full == 0 && kind == RowKind::data && rows_.size() > 1 && is_full(1) &&
        sample_.kind(1) == RowKind::labels && !has_units(1)) {
      return {.names = 0, .rival = 1};
    }
    if (full == 0 || kind == RowKind::labels) return {.names = full};
    if (kind == RowKind::data) {
      // Then the header is narrower than the rows.
      const std::size_t data = first_row(1, [&](std::size_t row) {
        return !rows_[row].is_comment && sample_.kind(row) == RowKind::data;
      });
      return {.names = data - 1};
    }
    return by_title_alone(full);
  }

  // A title may hold the separator, but as prose does, or in a comment.
  [[nodiscard]] bool is_wide_title(std::size_t row) const {
    if (row + 1 == rows_.size() || !is_full(row + 1) || has_units(row + 1)) return false;
    const std::string spaced = {sample_.dialect().separator.value_or('\n'), ' '};
    const auto is_prose = [&](std::string_view text) {
      return text.starts_with('#') || text.find(spaced) != std::string_view::npos;
    };
    return is_prose(rows_[row].text) && !is_prose(rows_[row + 1].text) &&
           sample_.kind(row + 1) == RowKind::labels;
  }

  // All is text, so only the look of the rows above `full` can tell that it is the header.
  [[nodiscard]] TableHeader by_title_alone(std::size_t full) const {
    const std::size_t plain = first_plain_row();
    if (plain == full) {
      const SampleRow& comment = rows_[full - 1];
      const bool may_be_names = comment.text.starts_with('#') &&
                                comment.filled == sample_.width() && comment.filled > 1 &&
                                !follows_gap(full);
      return may_be_names ? TableHeader{.names = full - 1, .rival = full}
                          : TableHeader{.names = full};
    }
    const SampleRow& top = rows_[plain];
    if (top.cells >= sample_.width() && top.filled > 1) return {.names = plain};
    if (follows_gap(full)) return {.names = full};
    if (full + 1 == rows_.size()) return {.names = plain};
    return {.names = plain, .rival = full};
  }

  [[nodiscard]] bool is_rule(std::size_t row) const {
    const std::string_view text = rows_[row].text;
    return text.find_first_not_of("-=+|:,; \t\r") == text.npos &&
           (text.find("---") != text.npos || text.find("===") != text.npos);
  }
  [[nodiscard]] bool is_annotation(std::size_t row) const {
    return is_rule(row) || is_remark(row) || words_in(row) != Words::none;
  }
  [[nodiscard]] bool may_be_data(std::size_t row) const {
    const SampleRow& it = rows_[row];
    // In a single column, dashes may be a value. A rule there is as long as the name above it.
    if (is_rule(row))
      return sample_.width() == 1 && row > 0 &&
             trim(it.text).size() < trim(rows_[row - 1].text).size();
    return !it.is_comment || it.cells >= sample_.width();
  }

  [[nodiscard]] Words words_in(std::size_t row) const {
    if (sample_.kind(row) != RowKind::labels) return Words::none;
    const std::vector<bool> has_values = sample_.value_columns(row);
    const std::vector<std::string> cells = sample_.cells(row);
    std::set<std::string_view> words;
    bool has_text = false;
    bool is_marked = false;
    for (std::size_t column = 0; column < std::min(cells.size(), has_values.size()); ++column) {
      const std::string_view cell = trim(cells[column]);
      if (!has_values[column]) (is_missing(cell) ? is_marked : has_text) = true;
      if (!has_values[column] || is_missing(cell)) continue;
      if (std::ranges::count_if(cell, is_digit) > 1 || is_infinity(cell) ||
          fits_mark(cell, ColumnSpec::Type::number, DecimalMark::point))
        return Words::none;
      is_marked |= cell.starts_with('[') || cell.starts_with('(');
      words.insert(cell);
    }
    if (words.empty() || cells == sample_.cells(row - 1)) return Words::none;
    return !has_text && (is_marked || words.size() > 1) ? Words::like_units : Words::like_data;
  }

  [[nodiscard]] bool has_units(std::size_t row) const { return words_in(row) == Words::like_units; }

  [[nodiscard]] bool is_like_data(std::size_t row) const {
    return rows_[row].extent == sample_.width() && sample_.kind(row) != RowKind::labels;
  }
  // A row of data may start with "# " too.
  [[nodiscard]] bool is_remark(std::size_t row) const {
    return rows_[row].is_comment &&
           (rows_[row].extent != sample_.width() || sample_.kind(row) != RowKind::data);
  }

  // The corner above the names of the rows may be empty.
  [[nodiscard]] bool is_full(std::size_t row) const {
    const SampleRow& it = rows_[row];
    return !it.is_comment && it.filled + (it.starts_filled ? 0 : 1) >= sample_.width();
  }
  [[nodiscard]] std::size_t first_full_row() const {
    return first_row(0, [&](std::size_t row) { return is_full(row); });
  }
  [[nodiscard]] std::size_t first_plain_row() const {
    return first_row(0, [&](std::size_t row) { return !rows_[row].is_comment; });
  }
  [[nodiscard]] bool follows_gap(std::size_t row) const {
    return row > 0 && rows_[row].number > rows_[row - 1].number + 1;
  }

  [[nodiscard]] bool holds_names(std::size_t row) const {
    if (names_.empty()) return true;
    const std::vector<std::string> cells = sample_.cells(row);
    return std::none_of(names_.begin(), names_.end(),
                        [&](std::string_view name) { return find_name(cells, name).empty(); });
  }

  // The number of rows if there is none.
  template <typename Test>
  [[nodiscard]] std::size_t first_row(std::size_t from, Test test) const {
    while (from < rows_.size() && !test(from)) ++from;
    return from;
  }

  const TableSample& sample_;
  const std::vector<SampleRow>& rows_;
  const HeaderHints& hints_;
  std::vector<std::string_view> names_;
};

}  // namespace

TableHeader find_header(const TableSample& sample, const HeaderHints& hints) {
  return HeaderFinder(sample, hints).find();
}

}  // namespace spillway
