// Makes the mapper, the combiner and the reducer that a job names, and settles their types.
#pragma once

#include "libsort/mapreduce/task/task_scope.h"

namespace spillway::mapreduce {

constexpr std::string_view kMapperKey = "mapreduce.job.map.class";
constexpr std::string_view kCombinerKey = "mapreduce.job.combine.class";
constexpr std::string_view kReducerKey = "mapreduce.job.reduce.class";

// Map and reduce tasks settle these by the same rule, since an IFile does not record them.
// A reduce task does not know the mapper's input.
DataTypes map_output_types(const TaskScope& scope, const std::optional<DataTypes>& input);
DataTypes reduce_output_types(const TaskScope& scope, const DataTypes& input);

// `keys_are_offsets`: the input is text, so a command is given only the lines.
std::unique_ptr<Mapper> make_mapper(TaskScope& scope, const DataTypes& input,
                                    const DataTypes& output, bool keys_are_offsets);
std::unique_ptr<Reducer> make_reducer(TaskScope& scope, const DataTypes& input,
                                      const DataTypes& output);

// Throws Error (invalid_argument) if there is one that does not emit the types that it takes.
bool has_combiner(const TaskScope& scope, const DataTypes& types);
std::unique_ptr<mapreduce::Combiner> make_combiner(TaskScope& scope, const DataTypes& types);

[[noreturn]] void refuse_emitted(const DataTypes& types, std::string_view key,
                                 std::string_view value, const char* role);

// Throws Error (user_code) unless what `role` emitted is of its types.
inline void check_emitted(const DataTypes& types, std::string_view key, std::string_view value,
                          const char* role) {
  if (!types.key.is_valid(key) || !types.value.is_valid(value)) [[unlikely]] {
    refuse_emitted(types, key, value, role);
  }
}

}  // namespace spillway::mapreduce
