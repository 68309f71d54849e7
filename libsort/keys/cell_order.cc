#include "libsort/keys/cell_order.h"

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

std::unique_ptr<CellType> make_cell_type(const ColumnSpec& spec, const Spelling& spelling,
                                         const CellRules& rules) {
  if (rules.levels) return make_enum_type(*rules.levels);
  switch (spec.type) {
    case ColumnSpec::Type::floating:
      return make_float_type(spelling.numbers);
    case ColumnSpec::Type::number:
      return make_number_type(spelling.numbers, rules.currency);
    case ColumnSpec::Type::size:
      return make_size_type(spelling.numbers);
    case ColumnSpec::Type::date:
      return make_date_type(spelling.dates, rules.locale);
    case ColumnSpec::Type::version:
      return make_cell_version_type();
    case ColumnSpec::Type::ip:
      return make_address_type();
    default:
      return make_cell_text_type(rules.locale, spec.type == ColumnSpec::Type::nocase);
  }
}

// It precedes all that put_escaped() writes for other texts, and is no missing value's complement.
constexpr std::string_view kEmptyStringKey{"\x01\0", 2};

// Starts the key of a value of JSON. The byte below that of strings is for an empty one.
char kind_byte(Cell::Kind kind) { return static_cast<char>(2 * static_cast<int>(kind)); }

// Orders texts that are all of a record. An empty one goes last.
class CollatingColumn final : public Column {
 public:
  CollatingColumn(const LocalePointer& locale, bool descending)
      : type_(make_exact_text_type(locale)), descending_(descending) {}

  Word* encode(std::string_view text, Word* out) const override {
    if (text.empty()) {
      *out = kWordMask;  // No word is greater. It is inexact, so compare() sees any that is equal.
      return out + 1;
    }
    Word* const end = type_->encode(text, out);
    if (descending_) complement(out, end);
    return end;
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    if (a.empty() || b.empty()) return three_way(a.empty(), b.empty());
    if (a == b) return 0;
    return descending_ ? type_->compare(b, a) : type_->compare(a, b);
  }

 private:
  std::unique_ptr<KeyType> type_;
  bool descending_;
};

}  // namespace

CellOrder::CellOrder(const ColumnSpec& spec, const Spelling& spelling, CellRules rules)
    : rules_(std::move(rules)),
      type_(make_cell_type(spec, spelling, rules_)),
      is_text_(spec.is_text()),
      is_float_(spec.type == ColumnSpec::Type::floating),
      has_type_(spec.has_type),
      is_collated_(is_text_ && rules_.locale->has_collation_rules()),
      descending_(spec.descending) {
  if (spec.type == ColumnSpec::Type::size) {
    json_numbers_ = make_size_type({DecimalMark::point});
  } else if (spec.type == ColumnSpec::Type::floating) {
    json_numbers_ = make_float_type({DecimalMark::point});
  } else if (spec.has_decimals() || (is_text_ && !has_type_)) {
    json_numbers_ = make_number_type({DecimalMark::point});
  }
}

std::string_view CellOrder::value(const Cell& cell) const {
  if (is_text_ && (rules_.keeps_spaces || cell.kind != Cell::Kind::text)) return cell.text;
  const std::string_view trimmed = trim(cell.text);
  const bool is_value = is_text_ || !is_missing(trimmed) || (is_float_ && is_nan(trimmed));
  return is_value ? trimmed : std::string_view();
}

void CellOrder::put_keys(std::span<const Cell> cells, std::span<char*> ends) const try {
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (!is_text_ || (rules_.keeps_spaces && !is_json_text(cells[row])))
      row += type_->put_plain(cells.subspan(row), ends.subspan(row), descending_);
    if (row == cells.size()) break;
    const Cell& cell = cells[row];
    if (lacks_value(cell)) {
      *ends[row]++ = kMissing;
      continue;
    }
    const CellType& type =
        cell.kind == Cell::Kind::number && json_numbers_ ? *json_numbers_ : *type_;
    char* const out = ends[row];
    ends[row] = is_json_text(cell)                       ? put_value(cell, out)
                : cell.is_empty_string && !rules_.levels ? copy_exactly(out, kEmptyStringKey)
                                                         : type.put(value(cell), out);
    if (descending_) complement(out, ends[row]);
  }
} catch (const Error& error) {
  throw error.with_prefix(rules_.label + ": ");
}

// A value of JSON that is not read as a number or a date follows a byte for its kind.
char* CellOrder::put_value(const Cell& cell, char* out) const {
  const Cell::Kind kind = has_type_ ? Cell::Kind::string : cell.kind;
  *out++ = static_cast<char>(kind_byte(kind) - (cell.text.empty() ? 1 : 0));
  if (cell.text.empty() || is_for_collation(cell)) return out;
  if (kind == Cell::Kind::string) return type_->put(cell.text, out);
  if (kind != Cell::Kind::number) return put_escaped(cell.text, out);
  return json_numbers_->put_plain({&cell, 1}, {&out, 1}, false) == 1
             ? out
             : json_numbers_->put(cell.text, out);
}

void CellOrder::put_texts(std::span<const Cell> cells, std::span<char*> ends) const try {
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (is_for_collation(cells[row])) ends[row] = type_->put(value(cells[row]), ends[row]);
  }
} catch (const Error& error) {
  throw error.with_prefix(rules_.label + ": ");
}

std::unique_ptr<Column> CellOrder::make_collating_column() const {
  return std::make_unique<CollatingColumn>(rules_.locale, descending_);
}

std::string CellOrder::key_of(const Cell& cell) const {
  std::string key(most_bytes(cell.text.size()) + kSlackBytes, '\0');
  char* end = key.data();
  if (cell.kind != Cell::Kind::text || !is_collated_) put_keys({&cell, 1}, {&end, 1});
  put_texts({&cell, 1}, {&end, 1});
  return {key.data(), end};
}

void NestedKey::add(const Cell& cell) {
  bytes_ += kind_byte(cell.kind);
  if (cell.kind >= Cell::Kind::array) return;
  const std::size_t size = bytes_.size();
  bytes_.resize(size + 2 * cell.text.size() + CellType::kMostExtraBytes);
  const char* const end = cell.kind == Cell::Kind::number ? numbers_->put(cell.text, &bytes_[size])
                                                          : put_escaped(cell.text, &bytes_[size]);
  bytes_.resize(end - bytes_.data());
}

}  // namespace spillway
