#include "libsort/mapreduce/task/key_order.h"

#include "libsort/mapreduce/task/key_fields.h"

namespace spillway::mapreduce {
namespace {

constexpr std::string_view kSortKey = "mapreduce.job.output.key.comparator.class";
constexpr std::string_view kGroupKey = "mapreduce.job.output.group.comparator.class";
constexpr std::string_view kSortOptionsKey = "mapreduce.partition.keycomparator.options";
constexpr std::string_view kGroupOptionsKey = "spillway.group.keycomparator.options";

Columns key_field_columns(const JobConf& conf, const DataType& type, std::string_view key) {
  if (!type.is_byte_string()) {
    throw conf.bad_value(key, "keys of type " + std::string(type.name()) + " have no fields");
  }
  const bool has_own_options = key == kGroupKey && conf.is_set(kGroupOptionsKey);
  LineOrdering ordering =
      parse_key_fields(conf, has_own_options ? kGroupOptionsKey : kSortOptionsKey);
  if (ordering.keys.empty()) ordering.keys.emplace_back();
  return compile_keys(ordering);
}

// None if the keys sort as bytes.
Columns key_columns(TaskScope& scope, const DataTypes& types, std::string_view key) {
  const std::string name = component_name(scope.conf, key);
  const auto calling = [&](const Registry::Factory<Comparator>& make) {
    const std::shared_ptr<Comparator> comparator = make(scope.context(types, types));
    return columns_of_comparator(
        [comparator](std::string_view a, std::string_view b) { return comparator->compare(a, b); });
  };
  if (name == "keyfield") return key_field_columns(scope.conf, types.key, key);
  if (name == "reverse") return columns_of_type(types.key, true);
  if (!name.empty()) return calling(find_component(scope.catalog.comparators, scope.conf, key));
  const auto registered = scope.catalog.key_orders.find(types.key.hadoop_class());
  if (registered != scope.catalog.key_orders.end()) return calling(registered->second);
  return columns_of_type(types.key);
}

Order order_of_keys(Columns columns) {
  const Tail tail{columns.empty() ? Tail::Extent::record : Tail::Extent::none};
  return {std::move(columns), tail};
}

}  // namespace

Order record_order(TaskScope& scope, const DataTypes& types, const PairLayout& layout) {
  return layout.order_by(key_columns(scope, types, kSortKey));
}

Order sort_order(TaskScope& scope, const DataTypes& types) {
  return order_of_keys(key_columns(scope, types, kSortKey));
}

std::optional<Order> grouping_order(TaskScope& scope, const DataTypes& types) {
  if (component_name(scope.conf, kGroupKey).empty()) return std::nullopt;
  return order_of_keys(key_columns(scope, types, kGroupKey));
}

}  // namespace spillway::mapreduce
