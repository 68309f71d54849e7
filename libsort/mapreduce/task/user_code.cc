#include "libsort/mapreduce/task/user_code.h"

#include "libsort/base/errors.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/streaming.h"

namespace spillway::mapreduce {
namespace {

// Null for a command, or if there is none.
template <typename Entry>
const Entry* find_entry(const Shelf<Entry>& shelf, const JobConf& conf, std::string_view key) {
  return is_command(component_name(conf, key)) ? nullptr : &find_component(shelf, conf, key);
}

Types configured_types(const JobConf& conf, const std::string& prefix) {
  return {get_trimmed(conf, prefix + ".key.class"), get_trimmed(conf, prefix + ".value.class")};
}

void fill_gaps(Types& types, const Types& weaker) {
  if (types.key.empty()) types.key = weaker.key;
  if (types.value.empty()) types.value = weaker.value;
}

// Text that a mapper passes on can be read as any type, so it settles nothing.
std::string passed_on(const std::string& declared, const std::optional<DataTypes>& input) {
  if (declared != kInputKey && declared != kInputValue) return declared;
  if (!input) return "";
  const DataType& type = declared == kInputKey ? input->key : input->value;
  return type.is_text() ? "" : std::string(type.name());
}

}  // namespace

DataTypes map_output_types(const TaskScope& scope, const std::optional<DataTypes>& input) {
  const JobConf& conf = scope.conf;
  Types types = configured_types(conf, "mapreduce.map.output");
  if (const auto* const mapper = find_entry(scope.catalog.mappers, conf, kMapperKey)) {
    fill_gaps(types, {passed_on(mapper->emits.key, input), passed_on(mapper->emits.value, input)});
  }
  for (const std::string_view key : {kCombinerKey, kReducerKey}) {
    if (const auto* const reducer = find_entry(scope.catalog.reducers, conf, key)) {
      fill_gaps(types, reducer->takes);
    }
  }
  if (!is_command(component_name(conf, kMapperKey))) {
    fill_gaps(types, configured_types(conf, "mapreduce.job.output"));
  }
  fill_gaps(types, {"text", "text"});
  return resolve(types);
}

DataTypes reduce_output_types(const TaskScope& scope, const DataTypes& input) {
  Types types = configured_types(scope.conf, "mapreduce.job.output");
  const auto* const reducer = find_entry(scope.catalog.reducers, scope.conf, kReducerKey);
  fill_gaps(types, reducer ? reducer->emits : Types{"text", "text"});
  fill_gaps(types, names_of(input));
  return resolve(types);
}

std::unique_ptr<Mapper> make_mapper(TaskScope& scope, const DataTypes& input,
                                    const DataTypes& output, bool keys_are_offsets) {
  if (const auto* const entry = find_entry(scope.catalog.mappers, scope.conf, kMapperKey)) {
    return entry->make(scope.context(input, output));
  }
  return make_command_mapper(scope, input, output, keys_are_offsets);
}

std::unique_ptr<Reducer> make_reducer(TaskScope& scope, const DataTypes& input,
                                      const DataTypes& output) {
  if (const auto* const entry = find_entry(scope.catalog.reducers, scope.conf, kReducerKey)) {
    return entry->make(scope.context(input, output));
  }
  return make_command_reducer(scope, input, output);
}

bool has_combiner(const TaskScope& scope, const DataTypes& types) {
  if (const auto* const entry = find_entry(scope.catalog.reducers, scope.conf, kCombinerKey)) {
    Types emits = entry->emits;
    fill_gaps(emits, names_of(types));
    if (resolve(emits) != types) {
      throw scope.conf.bad_value(kCombinerKey,
                                 "a combiner must emit the types that it takes, "
                                 "and this one emits " +
                                     emits.key + " and " + emits.value);
    }
  }
  return !component_name(scope.conf, kCombinerKey).empty();
}

std::unique_ptr<mapreduce::Combiner> make_combiner(TaskScope& scope, const DataTypes& types) {
  if (const auto* const entry = find_entry(scope.catalog.reducers, scope.conf, kCombinerKey)) {
    return entry->make(scope.context(types, types));
  }
  return make_command_combiner(scope, types);
}

void refuse_emitted(const DataTypes& types, std::string_view key, std::string_view value,
                    const char* role) {
  const bool is_key = !types.key.is_valid(key);
  throw Error(ErrorCode::user_code,
              std::string("the ") + role + " emitted the " + (is_key ? "key " : "value ") +
                  in_quotes(is_key ? key : value) + ", which is not a serialized " +
                  std::string((is_key ? types.key : types.value).name()) +
                  "; declare the type that it does emit");
}

}  // namespace spillway::mapreduce
