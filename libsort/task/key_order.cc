#include "libsort/task/key_order.h"

#include "libsort/task/key_fields.h"

namespace spillway::mapreduce {
namespace {

using Columns = std::vector<std::unique_ptr<Column>>;

constexpr std::string_view kSortKey = "mapreduce.job.output.key.comparator.class";
constexpr std::string_view kGroupKey = "mapreduce.job.output.group.comparator.class";
constexpr std::string_view kSortOptionsKey = "mapreduce.partition.keycomparator.options";
constexpr std::string_view kGroupOptionsKey = "spillway.group.keycomparator.options";

class TypedColumn final : public Column {
 public:
  TypedColumn(DataType type, bool descending) : type_(std::move(type)), descending_(descending) {}

  Word* encode(std::string_view key, Word* out) const override {
    std::array<char, sizeof(std::uint64_t) + kSlackBytes> padded{};
    if (!type_.is_byte_string()) {
      std::string bytes;  // No more than eight, so nothing is allocated.
      type_.encode(key, bytes);
      key = {padded.data(), copy_exactly(padded.data(), bytes)};
    }
    Word* const end = put_words(key, out);
    if (descending_) complement(out, end);
    return end;
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return descending_ ? type_.compare(b, a) : type_.compare(a, b);
  }

 private:
  const DataType type_;
  const bool descending_;
};

// Offers no bytes, so every comparison is a call.
class ComparatorColumn final : public Column {
 public:
  explicit ComparatorColumn(std::unique_ptr<Comparator> comparator)
      : comparator_(std::move(comparator)) {}

  Word* encode(std::string_view /*key*/, Word* out) const override {
    *out = make_word(0, 0) | kInexact;
    return out + 1;
  }
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return three_way(comparator_->compare(a, b), 0);
  }

 private:
  const std::unique_ptr<Comparator> comparator_;
};

Columns one(std::unique_ptr<Column> column) {
  Columns columns;
  columns.push_back(std::move(column));
  return columns;
}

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
    return one(std::make_unique<ComparatorColumn>(make(scope.context(types, types))));
  };
  if (name == "keyfield") return key_field_columns(scope.conf, types.key, key);
  if (name == "reverse") return one(std::make_unique<TypedColumn>(types.key, true));
  if (!name.empty()) return calling(find_component(scope.catalog.comparators, scope.conf, key));
  const auto registered = scope.catalog.key_orders.find(types.key.hadoop_class());
  if (registered != scope.catalog.key_orders.end()) return calling(registered->second);
  if (types.key.is_byte_string()) return {};
  return one(std::make_unique<TypedColumn>(types.key, false));
}

Order order_of_keys(Columns columns) {
  const Tail tail{columns.empty() ? Tail::Extent::record : Tail::Extent::none};
  return {std::move(columns), tail};
}

}  // namespace

Order record_order(TaskScope& scope, const DataTypes& types, const PairLayout& layout) {
  Columns columns = key_columns(scope, types, kSortKey);
  return columns.empty() ? PairLayout::byte_order() : layout.order_by(std::move(columns));
}

Order sort_order(TaskScope& scope, const DataTypes& types) {
  return order_of_keys(key_columns(scope, types, kSortKey));
}

std::optional<Order> grouping_order(TaskScope& scope, const DataTypes& types) {
  if (component_name(scope.conf, kGroupKey).empty()) return std::nullopt;
  return order_of_keys(key_columns(scope, types, kGroupKey));
}

}  // namespace spillway::mapreduce
