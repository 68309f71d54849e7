#include "libsort/keys/table_order.h"

#include <atomic>
#include <charconv>

#include "libsort/base/errors.h"
#include "libsort/base/text.h"
#include "libsort/keys/locale.h"

namespace spillway {
namespace {

using Type = ColumnSpec::Type;

constexpr std::array<std::string_view, 5> kTypeNames = {"text", "number", "date", "version",
                                                        "size"};

class CellColumn final : public Column {
 public:
  CellColumn(Fields fields, std::size_t field, std::string label, const ColumnSpec& spec,
             std::unique_ptr<KeyType> type)
      : fields_(std::move(fields)),
        field_(field),
        label_(std::move(label)),
        type_(std::move(type)),
        descending_(spec.descending),
        keeps_spaces_(spec.type == Type::text) {}

  Word* encode(std::string_view record, Word* out) const override {
    Scratch scratch;
    const std::string_view text = value(record, scratch);
    if (text.empty()) {
      *out = kWordMask;  // No word is greater. It is inexact, so compare() sees any that is equal.
      return out + 1;
    }
    try {
      Word* const end = type_->encode(text, out);
      if (descending_) complement(out, end);
      return end;
    } catch (const Error& error) {
      throw Error(error.code(), label_ + ": " + error.what());
    }
  }

  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    Scratch scratch_a;
    Scratch scratch_b;
    a = value(a, scratch_a);
    b = value(b, scratch_b);
    if (a.empty() || b.empty()) return three_way(a.empty(), b.empty());
    return descending_ ? type_->compare(b, a) : type_->compare(a, b);
  }

 private:
  std::string_view value(std::string_view record, Scratch& scratch) const {
    const std::string_view cell = fields_.cell(record, field_, scratch);
    const std::string_view trimmed = trim(cell);
    return keeps_spaces_ && !trimmed.empty() ? cell : trimmed;
  }

  Fields fields_;
  std::size_t field_;
  std::string label_;
  std::unique_ptr<KeyType> type_;
  bool descending_;
  bool keeps_spaces_;
};

// An unquoted separator within a cell shifts the cells after it, which nothing else would reveal.
class WidthWatch final : public Column {
 public:
  WidthWatch(std::unique_ptr<Column> column, Fields fields, std::size_t width,
             decltype(TableOrdering::warn) warn)
      : column_(std::move(column)),
        fields_(std::move(fields)),
        width_(width),
        warn_(std::move(warn)) {}

  Word* encode(std::string_view record, Word* out) const override {
    if (!warned_ && fields_.has_more_than(record, width_) && !warned_.exchange(true)) {
      warn_("the row " + in_quotes(trim(record)) + " has more cells than the header's " +
            std::to_string(width_) +
            ", so the wrong one may be its key; put quotes around cells that hold the separator");
    }
    return column_->encode(record, out);
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return column_->compare(a, b);
  }

 private:
  std::unique_ptr<Column> column_;
  Fields fields_;
  std::size_t width_;
  decltype(TableOrdering::warn) warn_;
  mutable std::atomic<bool> warned_ = false;
};

std::unique_ptr<KeyType> make_type(Type type, const TableOrdering& ordering,
                                   const FieldSyntax& syntax, const LocalePointer& locale) {
  // Spreadsheets separate with semicolons where the comma is the decimal mark.
  const DecimalMark mark = ordering.decimal_mark.value_or(
      syntax.separator == ';' ? DecimalMark::unsure : DecimalMark::point);
  if (type == Type::number) return make_number_type(mark);
  if (type == Type::date) return make_date_type(ordering.date_format, locale);
  if (type == Type::version) return make_version_type();
  if (type == Type::size) return make_size_type(mark);
  return make_text_type(locale);
}

Error unknown_column(const ColumnSpec& spec, const std::vector<std::string>& names) {
  constexpr std::size_t kMostListed = 100;
  std::string message = "there is no column " + in_quotes(spec.column);
  if (names.empty()) message += ": without a header, columns are numbers from 1";
  for (std::size_t i = 0; i < std::min(names.size(), kMostListed); ++i) {
    message += (i == 0 ? "; the columns are " : ", ") + in_quotes(trim(names[i]));
  }
  if (names.size() > kMostListed) message += ", ...";
  if (names.size() == 1 && names[0].find_first_of(",;|") != std::string::npos) {
    message += "; add --csv, or name the separator with -t";
  }
  if (spec.column.find(':') != std::string::npos) {
    message += "; the types are text, number, date, version and size, and :desc comes last";
  }
  return {ErrorCode::invalid_argument, message};
}

// A number beyond the last column may be a name, such as a year.
std::size_t find_field(const ColumnSpec& spec, const std::vector<std::string>& names) {
  std::size_t number = 0;
  if (spec.is_numbered()) {
    std::from_chars(spec.column.data(), spec.column.data() + spec.column.size(), number);
  }
  if (number >= 1 && (names.empty() || number <= names.size())) return number - 1;
  const std::vector<std::size_t> matches = find_name(names, spec.column);
  if (matches.empty()) throw unknown_column(spec, names);
  if (matches.size() == 1) return matches[0];
  throw Error(ErrorCode::invalid_argument, "columns " + std::to_string(matches[0] + 1) + " and " +
                                               std::to_string(matches[1] + 1) +
                                               " are both called " + in_quotes(spec.column) +
                                               "; give --by the number of one");
}

}  // namespace

bool ColumnSpec::is_numbered() const {
  return !column.empty() && std::all_of(column.begin(), column.end(), is_digit);
}

ColumnSpec parse_column(std::string_view text) {
  const auto take_suffix = [&](std::string_view word) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos ||
        !equal_ignoring_case(trim(text.substr(colon + 1)), word)) {
      return false;
    }
    text = text.substr(0, colon);
    return true;
  };
  ColumnSpec spec;
  spec.descending = !take_suffix("asc") && take_suffix("desc");
  const auto* const type = std::find_if(kTypeNames.begin(), kTypeNames.end(), take_suffix);
  if (type != kTypeNames.end()) spec.type = static_cast<Type>(type - kTypeNames.begin());
  spec.column = trim(text);
  if (spec.column.empty()) {
    throw Error(ErrorCode::invalid_argument, "--by needs a column, as in --by price:number:desc");
  }
  return spec;
}

std::vector<std::size_t> find_name(const std::vector<std::string>& names, std::string_view wanted) {
  const Locale utf8("C.UTF-8");
  const std::wstring folded = utf8.fold_case(wanted);
  std::vector<std::size_t> exact;
  std::vector<std::size_t> loose;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::string_view name = trim(names[i]);
    while (consume(name, kNoBreakSpace)) name = trim(name);
    while (name.ends_with(kNoBreakSpace))
      name = trim(name.substr(0, name.size() - kNoBreakSpace.size()));
    if (name == wanted) exact.push_back(i);
    if (utf8.fold_case(name) == folded) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

Order compile(const TableOrdering& ordering, const std::vector<std::string>& names,
              const FieldSyntax& syntax, const LocalePointer& locale) {
  std::vector<std::unique_ptr<Column>> columns;
  for (const ColumnSpec& spec : ordering.columns) {
    const std::size_t field = find_field(spec, names);
    std::string label = "column " + std::to_string(field + 1);
    if (!names.empty()) label += " (" + in_quotes(trim(names[field])) + ")";
    columns.push_back(std::make_unique<CellColumn>(Fields(syntax, locale), field, label, spec,
                                                   make_type(spec.type, ordering, syntax, locale)));
  }
  if (ordering.warn && syntax.separator && !names.empty()) {
    columns[0] = std::make_unique<WidthWatch>(std::move(columns[0]), Fields(syntax, locale),
                                              names.size(), ordering.warn);
  }
  return {std::move(columns), {Tail::Extent::none}};
}

}  // namespace spillway
