#include "libsort/query/operators/column_pairs.h"

#include "libsort/query/operators/row_writer.h"

namespace spillway {

std::vector<ColumnPair> pair_columns(const Side& first_side, const Side& second_side) {
  const Table& first = first_side.table.value();
  const Table& second = second_side.table.value();
  const std::array names = {distinct_names(first), distinct_names(second)};
  std::vector<ColumnPair> pairs;
  for (std::size_t field = 0; field < first.width(); ++field) {
    if (!first.type_at(field).is_hidden) pairs.push_back({names[0][field], {field}});
  }
  const std::size_t own = pairs.size();
  std::vector<bool> is_paired(second.width());
  for (std::size_t key = 0; key < first_side.keys.size(); ++key) {
    const BoundColumn& own_key = first_side.keys[key];
    const BoundColumn& other_key = second_side.keys.at(key);
    const std::size_t field = other_key.place.fields.first;
    if (own_key.spec.column == other_key.spec.column || field >= is_paired.size() ||
        is_paired[field])
      continue;
    for (ColumnPair& pair : pairs) {
      if (pair.fields[0] != own_key.place.fields.first || pair.fields[1]) continue;
      pair.fields[1] = field;
      is_paired[field] = true;
    }
  }
  // Exact names go first, so that a loose match takes none of them.
  for (const bool is_exact : {true, false}) {
    for (std::size_t field = 0; field < second.width(); ++field) {
      if (is_paired[field] || second.type_at(field).is_hidden) continue;
      const std::string& name = names[1][field];
      const auto end = pairs.begin() + static_cast<std::ptrdiff_t>(own);
      const auto found = std::find_if(pairs.begin(), end, [&](const ColumnPair& pair) {
        return !pair.fields[1] &&
               (is_exact ? pair.name == name : !find_name({pair.name}, trim(name)).empty());
      });
      is_paired[field] = found != end;
      if (is_paired[field]) {
        found->fields[1] = field;
      } else if (!is_exact) {
        pairs.push_back({name, {std::nullopt, field}});
      }
    }
  }
  return pairs;
}

}  // namespace spillway
