#include "libsort/query/operators/column_pairs.h"

namespace spillway {

std::vector<ColumnPair> pair_columns(const Table& first, const Table& second) {
  std::vector<ColumnPair> pairs;
  for (std::size_t field = 0; field < first.width(); ++field) {
    if (!first.type_at(field).is_hidden) pairs.push_back({first.name_at(field), {field}});
  }
  const std::size_t own = pairs.size();
  std::vector<bool> is_paired(second.width());
  // Exact names go first, so that a loose match takes none of them.
  for (const bool is_exact : {true, false}) {
    for (std::size_t field = 0; field < second.width(); ++field) {
      if (is_paired[field] || second.type_at(field).is_hidden) continue;
      const std::string name = second.name_at(field);
      const auto end = pairs.begin() + static_cast<std::ptrdiff_t>(own);
      const auto found = std::find_if(pairs.begin(), end, [&](const ColumnPair& pair) {
        return !pair.fields[1] &&
               (is_exact ? pair.name == name : !find_name({pair.name}, name).empty());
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
