#include "libsort/formats/arrow/spelt_key.h"

#include "libsort/base/errors.h"
#include "libsort/keys/column_spec.h"

#include <algorithm>

namespace spillway::columnar {
namespace {

const Field& decoded_values(const Field& field) {
  const bool is_encoded = field.layout == Layout::dictionary || field.layout == Layout::run_end;
  return is_encoded ? decoded_values(field.children.back()) : field;
}

bool has_stated_type(const Field& values, const ColumnSpec& spec) {
  const bool is_temporal = values.format.starts_with('t');
  switch (spec.type) {
    case ColumnSpec::Type::number:
      return !is_temporal && values.kind != Kind::unordered && values.kind != Kind::bytes;
    case ColumnSpec::Type::floating:
      return values.kind == Kind::floating;
    case ColumnSpec::Type::date:
      return is_temporal && spec.date_format.empty();
    case ColumnSpec::Type::text:
      return values.layout == Layout::text || values.layout == Layout::text_view;
    default:
      return false;
  }
}

std::span<const Field> columns_in(const Field& root) {
  return root.layout == Layout::structure ? std::span(root.children) : std::span(&root, 1);
}

std::size_t place_among(const ColumnSpec& spec, const std::vector<std::string>& names) {
  if (!spec.is_numbered() || !find_name(names, spec.column).empty())
    return find_named_column(spec, names);
  const auto [first, last] = spec.numbers();
  if (first != 0 && first == last && first <= names.size()) return first - 1;
  throw Error(ErrorCode::invalid_argument, "there is no column " + in_quotes(spec.column) +
                                               "; give a name, or a number from 1 to " +
                                               std::to_string(names.size()));
}

}  // namespace

std::size_t find_spelt_column(const ColumnSpec& spec, const Field& root) {
  const std::span<const Field> columns = columns_in(root);
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Field::name);
  const std::size_t place = place_among(spec, names);
  const Field& values = decoded_values(columns[place]);
  if (!spec.has_type || has_stated_type(values, spec)) return place;
  throw Error(ErrorCode::invalid_argument,
              "column " + in_quotes(names[place]) + " is ordered by its own type, " +
                  values.type_name() + "; leave the type out of " +
                  in_quotes(spec.column + ":" + std::string(spec.type_name())));
}

ArrowKey resolve_spelt_key(const ArrowKey& key, const Field& root) {
  const auto* const text = std::get_if<std::string>(&key.column);
  if (text == nullptr) return key;
  const std::span<const Field> columns = columns_in(root);
  if (std::ranges::count(columns, *text, &Field::name) == 1)
    return {
        static_cast<std::size_t>(std::ranges::find(columns, *text, &Field::name) - columns.begin()),
        key.order};
  const ColumnSpec spec = parse_column(*text);
  return {find_spelt_column(spec, root),
          {spec.descending || key.order.descending, key.order.nulls_first}};
}

}  // namespace spillway::columnar
