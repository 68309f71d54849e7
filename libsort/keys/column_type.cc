#include "libsort/keys/column_type.h"

namespace spillway {

ColumnType common_type(const ColumnType& one, const ColumnType& other) {
  const auto& [numbers, dates] = one.spelling;
  const bool is_alike =
      one.form == other.form && numbers.known_mark() == other.spelling.numbers.known_mark() &&
      dates.format == other.spelling.dates.format && dates.orders == other.spelling.dates.orders &&
      (one.type == other.type || one.form == ColumnType::Form::number);
  ColumnType both = is_alike ? one : ColumnType();
  if (is_alike && one.type != other.type) both.type = ColumnSpec::Type::number;
  both.is_hidden = one.is_hidden && other.is_hidden;
  both.stored.insert(both.stored.end(), other.stored.begin(), other.stored.end());
  if (!is_alike || one.stored.empty() || other.stored.empty()) both.stored.clear();
  return both;
}

}  // namespace spillway
