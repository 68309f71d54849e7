// The code that a task can name: built in, or added by a plug-in.
#pragma once

#include <spillway/task.h>

namespace spillway::mapreduce {

// Stand for the types of a mapper's input in what it declares.
constexpr const char* kInputKey = "(input key)";
constexpr const char* kInputValue = "(input value)";

template <typename Entry>
using Shelf = std::map<std::string, Entry, std::less<>>;

// Entries are filed under their full names, such as "builtin:words" and "plugin:mine".
class Catalog final : public Registry {
 public:
  struct MapperEntry {
    Factory<Mapper> make;
    Types emits;
  };
  struct ReducerEntry {
    Factory<Reducer> make;
    Types takes;
    Types emits;
  };
  struct InputEntry {
    Factory<InputFormat, const Split&> make;
    bool splittable = false;
  };

  // Loads the job's plug-in, which then stays in the process.
  Catalog(const JobConf& conf, const TaskOptions& options);

  void add_mapper(std::string_view name, Factory<Mapper> make, Types emits) override {
    mappers[full(name)] = {std::move(make), std::move(emits)};
  }
  void add_reducer(std::string_view name, Factory<Reducer> make, Types takes,
                   Types emits) override {
    reducers[full(name)] = {std::move(make), std::move(takes), std::move(emits)};
  }
  void add_partitioner(std::string_view name, Factory<Partitioner> make) override {
    partitioners[full(name)] = std::move(make);
  }
  void add_comparator(std::string_view name, Factory<Comparator> make) override {
    comparators[full(name)] = std::move(make);
  }
  void add_key_order(std::string_view type, Factory<Comparator> make) override;
  void add_input_format(std::string_view name, Factory<InputFormat, const Split&> make,
                        bool splittable) override {
    input_formats[full(name)] = {std::move(make), splittable};
  }
  void add_output_format(std::string_view name, Factory<OutputFormat, ByteSink&> make) override {
    output_formats[full(name)] = std::move(make);
  }

  Shelf<MapperEntry> mappers;
  Shelf<ReducerEntry> reducers;
  Shelf<Factory<Partitioner>> partitioners;
  Shelf<Factory<Comparator>> comparators;
  Shelf<Factory<Comparator>> key_orders;  // By Hadoop class.
  Shelf<InputEntry> input_formats;
  Shelf<Factory<OutputFormat, ByteSink&>> output_formats;

 private:
  [[nodiscard]] std::string full(std::string_view name) const {
    return prefix_ + std::string(name);
  }

  std::string prefix_ = "builtin:";
};

// The value of `key`, with the name of one of Hadoop's own classes turned into ours.
std::string component_name(const JobConf& conf, std::string_view key);

// Whether a mapper's or a reducer's name is a shell command.
bool is_command(std::string_view name);

Error unknown_component(const JobConf& conf, std::string_view key,
                        const std::vector<std::string_view>& known);

// The entry that `key` names. Throws Error (invalid_argument), listing those that there are.
template <typename Entry>
const Entry& find_component(const Shelf<Entry>& shelf, const JobConf& conf, std::string_view key) {
  const auto found = shelf.find(component_name(conf, key));
  if (found != shelf.end()) return found->second;
  std::vector<std::string_view> known;
  for (const auto& [name, entry] : shelf) known.push_back(name);
  throw unknown_component(conf, key, known);
}

}  // namespace spillway::mapreduce
