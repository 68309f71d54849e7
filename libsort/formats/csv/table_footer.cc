#include "libsort/formats/csv/table_footer.h"

#include <algorithm>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/formats/csv/table_sample.h"

namespace spillway {
namespace {

bool counts_rows(std::string_view line) {
  return consume(line, "(") && take_count(line) && line.starts_with(" row") && line.ends_with(')');
}

// As spreadsheets and reports label one, in the commonest languages. More words may follow a label
// that starts its row.
bool is_total_label(std::string_view cell, bool starts_row) {
  static constexpr std::string_view kLabels[] = {
      "total", "totals", "totale", "totaal", "grand total", "subtotal", "average",
      "sum",   "summe",  "summa",  "suma",   "somme",       "gesamt",   "gesamtergebnis"};
  return std::ranges::any_of(kLabels, [&](std::string_view label) {
    if (!equal_ignoring_case(cell.substr(0, label.size()), label)) return false;
    const std::string_view rest = cell.substr(label.size());
    return rest.empty() || rest[0] == ':' || (starts_row && rest[0] == ' ');
  });
}

}  // namespace

void refuse_footer(const Dialect& dialect, std::string_view line, bool would_count) {
  std::vector<std::string> cells = dialect.cells(line);
  std::erase_if(cells, [](const std::string& cell) { return trim(cell).empty(); });
  const bool is_totals =
      would_count && cells.size() > 1 &&
      std::ranges::any_of(cells,
                          [&](const std::string& cell) {
                            return is_total_label(trim(cell), &cell == cells.data());
                          }) &&
      std::ranges::any_of(cells, is_like_value);
  if (!is_totals && !counts_rows(trim(line))) return;
  throw Error(ErrorCode::bad_input,
              in_quotes(trim(line)) + " may be data, or " +
                  (is_totals ? "a row of totals" : "a footer") +
                  "; add --footer=0 if it is data, or --footer=1 if it is not");
}

}  // namespace spillway
