// The configuration of a job or a task, with Hadoop's keys. docs/parameters.md lists them.
#pragma once

#include <spillway/error.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spillway::mapreduce {

// Weakest first. Which definition wins does not depend on the order of the calls, except within a
// layer, where the later does. A final property beats everything after it.
enum class Layer { defaults, site, file, application, command_line };

// Any key may be set. A key's old and new name are one setting. Copies are independent, and any
// number of threads may read one. Getters throw Error (invalid_argument) naming the key, its origin
// and what it takes.
class JobConf {
 public:
  struct Property {
    std::optional<std::string> value;  // As written. A final property may have none.
    std::string origin;                // Such as "-D" or "'job.xml', line 4".
    Layer layer = Layer::application;
    bool is_final = false;
    bool is_literal = false;  // Then ${...} in it stays as it is.
  };

  // Holds the defaults.
  JobConf();

  // Reads core-site.xml and mapred-site.xml, where HADOOP_CONF_DIR has them.
  void load_site_files();
  // Reads one of Hadoop's XML files.
  void load(const std::string& path, Layer layer = Layer::file);

  void define(std::string_view key, Property property);
  void set(std::string_view key, std::string_view value, Layer layer = Layer::application);
  void set_int(std::string_view key, std::int64_t value);
  void set_double(std::string_view key, double value);
  void set_bool(std::string_view key, bool value);

  // "builtin:NAME", "plugin:NAME" or a shell command.
  void set_mapper(std::string_view name) { set("mapreduce.job.map.class", name); }
  void set_combiner(std::string_view name) { set("mapreduce.job.combine.class", name); }
  void set_reducer(std::string_view name) { set("mapreduce.job.reduce.class", name); }
  // The name of a built-in one, or "plugin:NAME".
  void set_partitioner(std::string_view name) { set("mapreduce.job.partitioner.class", name); }
  void set_input_format(std::string_view name) { set("mapreduce.job.inputformat.class", name); }
  void set_output_format(std::string_view name) { set("mapreduce.job.outputformat.class", name); }
  void set_sort_comparator(std::string_view name) {
    set("mapreduce.job.output.key.comparator.class", name);
  }
  void set_grouping_comparator(std::string_view name) {
    set("mapreduce.job.output.group.comparator.class", name);
  }
  void set_plugin(std::string_view library_path) { set("mapreduce.job.jar", library_path); }
  void set_reduce_tasks(int count) { set_int("mapreduce.job.reduces", count); }
  void set_map_output_types(std::string_view key, std::string_view value);
  void set_output_types(std::string_view key, std::string_view value);
  void compress_map_output(std::string_view codec);
  void compress_output(std::string_view codec);

  // For jobs. A path may be a directory or a pattern. A cached path may end in #NAME.
  void add_input_path(std::string_view path);
  void set_output_path(std::string_view path) {
    set("mapreduce.output.fileoutputformat.outputdir", path);
  }
  void add_cache_file(std::string_view path);
  void add_cache_archive(std::string_view path);
  void set_map_tasks(int hint) { set_int("mapreduce.job.maps", hint); }
  void set_total_order(bool on) { set_bool("spillway.job.total.order", on); }
  // "local" or "slurm".
  void set_executor(std::string_view name) { set("spillway.job.executor", name); }
  void set_max_attempts(int of_maps, int of_reduces);
  void set_tolerated_failure_percent(int of_maps, int of_reduces);
  void set_speculative_execution(bool of_maps, bool of_reduces);
  void set_tasks_per_process(int count) { set_int("mapreduce.job.jvm.numtasks", count); }

  // With ${name} and ${env.NAME} expanded. Nothing if the key has no value and no default.
  [[nodiscard]] std::optional<std::string> get(std::string_view key) const;
  // Without a fallback, a key that has no value is an error.
  [[nodiscard]] std::int64_t get_int(std::string_view key,
                                     std::optional<std::int64_t> fallback = {}) const;
  [[nodiscard]] double get_double(std::string_view key, std::optional<double> fallback = {}) const;
  [[nodiscard]] bool get_bool(std::string_view key, std::optional<bool> fallback = {}) const;
  // The parts between commas, trimmed, without the empty ones.
  [[nodiscard]] std::vector<std::string> get_list(std::string_view key) const;

  // Whether the key has a value other than by default.
  [[nodiscard]] bool is_set(std::string_view key) const;
  // Under their new names.
  [[nodiscard]] const std::map<std::string, Property, std::less<>>& properties() const {
    return properties_;
  }

  // Throws for the first known key whose value it cannot take.
  void check() const;
  // For the caller's own checks: "invalid value ... for KEY, from ORIGIN; `remedy`".
  [[nodiscard]] Error bad_value(std::string_view key, const std::string& remedy) const;

  // Ignored attempts to override a final property, and keys that look misspelled.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void add_to_paths(std::string_view key, std::string_view path);
  [[nodiscard]] const Property* find(std::string_view key) const;
  [[nodiscard]] std::optional<std::string> substitute(std::string_view name) const;

  std::map<std::string, Property, std::less<>> properties_;
  std::vector<std::string> warnings_;
};

}  // namespace spillway::mapreduce
