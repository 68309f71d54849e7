// What every part of one task is made from.
#pragma once

#include <deque>

#include "libsort/formats/hadoop/data_type.h"
#include "libsort/mapreduce/task/catalog.h"
#include "libsort/mapreduce/task/reporter.h"

namespace spillway::mapreduce {

inline DataTypes resolve(const Types& types) {
  return {DataType(types.key), DataType(types.value)};
}
inline Types names_of(const DataTypes& types) {
  return {std::string(types.key.name()), std::string(types.value.name())};
}

class TaskScope {
 public:
  // Borrows the configuration and the reporter.
  TaskScope(const JobConf& its_conf, Reporter& its_reporter, const TaskOptions& options)
      : conf(its_conf), reporter(its_reporter), catalog(its_conf, options) {}

  // For user code that is given `input` and emits `output`. It lasts as long as this. Thread-safe.
  TaskContext& context(const DataTypes& input, const DataTypes& output);

  const JobConf& conf;
  Reporter& reporter;
  const Catalog catalog;

 private:
  struct UserContext final : TaskContext {
    UserContext(TaskScope& its_scope, const DataTypes& in, const DataTypes& out)
        : scope(its_scope), input(names_of(in)), output(names_of(out)) {}

    [[nodiscard]] std::optional<std::string> setting(std::string_view key) const override {
      return scope.conf.get(key);
    }
    [[nodiscard]] const Types& input_types() const override { return input; }
    [[nodiscard]] const Types& output_types() const override { return output; }
    std::atomic<std::int64_t>& counter(std::string_view group, std::string_view name) override {
      return scope.reporter.user_counter(group, name);
    }
    void set_status(std::string_view text) override { scope.reporter.set_status(text); }
    void report_progress() override { scope.reporter.tick(); }

    TaskScope& scope;
    const Types input;
    const Types output;
  };

  std::mutex mutex_;
  std::deque<UserContext> contexts_;
};

}  // namespace spillway::mapreduce
