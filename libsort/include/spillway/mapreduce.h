// What user code implements to take part in a task. It needs only this header: a plug-in links to
// no Spillway library. docs/tasks.md has an example.
//
// Keys and values are views that last until the call returns, or until the next value is taken.
// Text and bytes are just their bytes. Other types are as Hadoop serializes them, so an `int` is
// four big-endian bytes. To fail the task, throw any std::exception.
#pragma once

#include <spillway/codec_stream.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace spillway::mapreduce {

// Names such as "text" and "int", or the Hadoop class of an application's own type.
struct Types {
  std::string key;
  std::string value;
};

// Thread-safe, and lasts as long as the object that was made with it.
class TaskContext {
 public:
  virtual ~TaskContext() = default;

  // As JobConf::get().
  [[nodiscard]] virtual std::optional<std::string> setting(std::string_view key) const = 0;
  // Of what this object is given, and of what it emits.
  [[nodiscard]] virtual const Types& input_types() const = 0;
  [[nodiscard]] virtual const Types& output_types() const = 0;

  // Look it up once, and add to it as often as you like.
  virtual std::atomic<std::int64_t>& counter(std::string_view group, std::string_view name) = 0;
  // Both tell a job that the task is alive, as taking or emitting a record does.
  virtual void set_status(std::string_view text) = 0;
  virtual void report_progress() = 0;
};

class Output {
 public:
  virtual ~Output() = default;
  // Copies the bytes.
  virtual void emit(std::string_view key, std::string_view value) = 0;
};

class Mapper {
 public:
  virtual ~Mapper() = default;
  virtual void map(std::string_view key, std::string_view value, Output& output) = 0;
  // Follows the last record.
  virtual void finish(Output& /*output*/) {}
};

// The values of one group. They stream, so there may be more than memory holds.
class Values {
 public:
  virtual ~Values() = default;
  virtual bool next(std::string_view& value) = 0;
  // The key of that value. Under a grouping comparator it may differ from the group's first.
  [[nodiscard]] virtual std::string_view key() const = 0;
};

class Reducer {
 public:
  virtual ~Reducer() = default;
  // `key` is the group's first, and lasts for the whole call. Values may be left unread.
  virtual void reduce(std::string_view key, Values& values, Output& output) = 0;
  // Follows the last group.
  virtual void finish(Output& /*output*/) {}
};

// A reducer that may run any number of times on parts of a group. It emits the types that it is
// given, in key order. A new one is made for each partition of each spill, on any thread.
using Combiner = Reducer;

class Partitioner {
 public:
  virtual ~Partitioner() = default;
  // Returns a number below `partitions`.
  virtual std::uint32_t partition(std::string_view key, std::string_view value,
                                  std::uint32_t partitions) = 0;
};

// Several threads call it at once.
class Comparator {
 public:
  virtual ~Comparator() = default;
  // Negative, zero or positive.
  [[nodiscard]] virtual int compare(std::string_view a, std::string_view b) const = 0;
};

// The bytes of a file that one map task answers for.
struct Split {
  static constexpr std::uint64_t kToTheEnd = UINT64_MAX;

  std::string path;
  std::uint64_t start = 0;
  std::uint64_t length = kToTheEnd;
};

// Reads one split.
class InputFormat {
 public:
  virtual ~InputFormat() = default;
  [[nodiscard]] virtual Types types() const = 0;
  // Emits every record of the split, and returns how many of the file's bytes that took.
  virtual std::uint64_t read(Output& output) = 0;
};

// Writes one task's output.
class OutputFormat : public Output {
 public:
  // Writes whatever is still held.
  virtual void finish() = 0;
};

// Gives names to user code. A job then asks for "plugin:NAME".
class Registry {
 public:
  template <typename Product, typename... Arguments>
  using Factory = std::function<std::unique_ptr<Product>(TaskContext&, Arguments...)>;

  virtual ~Registry() = default;

  // The types hold unless the job's configuration names others. Where a mapper names none, they
  // are text; where a reducer does, it emits what it takes.
  virtual void add_mapper(std::string_view name, Factory<Mapper> make, Types emits) = 0;
  virtual void add_reducer(std::string_view name, Factory<Reducer> make, Types takes,
                           Types emits) = 0;
  virtual void add_partitioner(std::string_view name, Factory<Partitioner> make) = 0;
  virtual void add_comparator(std::string_view name, Factory<Comparator> make) = 0;
  // Orders keys of that type in every job that sets no comparator of its own.
  virtual void add_key_order(std::string_view type, Factory<Comparator> make) = 0;
  // A job gives one that is not splittable whole files.
  virtual void add_input_format(std::string_view name, Factory<InputFormat, const Split&> make,
                                bool splittable) = 0;
  // The sink compresses, if the job says so.
  virtual void add_output_format(std::string_view name, Factory<OutputFormat, ByteSink&> make) = 0;
};

// A factory for a class that is constructed from the context, or from nothing.
template <typename Class>
std::unique_ptr<Class> make(TaskContext& context) {
  if constexpr (std::is_constructible_v<Class, TaskContext&>) {
    return std::make_unique<Class>(context);
  } else {
    return std::make_unique<Class>();
  }
}

}  // namespace spillway::mapreduce

// A plug-in is a shared library that defines this function.
extern "C" __attribute__((visibility("default"))) void spillway_plugin_v1(
    spillway::mapreduce::Registry& registry);
