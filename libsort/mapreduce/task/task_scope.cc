#include "libsort/mapreduce/task/task_scope.h"

namespace spillway::mapreduce {

TaskContext& TaskScope::context(const DataTypes& input, const DataTypes& output) {
  const auto match = [](const Types& names, const DataTypes& types) {
    return names.key == types.key.name() && names.value == types.value.name();
  };
  const std::lock_guard lock(mutex_);
  for (UserContext& known : contexts_) {
    if (match(known.input, input) && match(known.output, output)) return known;
  }
  return contexts_.emplace_back(*this, input, output);
}

}  // namespace spillway::mapreduce
