// A job plug-in. It reads lines of "name TAB integer", and lists each name's integers in ascending
// order. The key has both, so the reducer gets them sorted.
#include <spillway/mapreduce.h>

#include <charconv>
#include <cstring>

namespace {

using namespace spillway::mapreduce;

// Serialized as the number's eight bytes and then the name.
struct Reading {
  std::string_view name;
  std::int64_t number = 0;

  static Reading from(std::string_view key) {
    Reading reading{key.substr(sizeof number)};
    std::memcpy(&reading.number, key.data(), sizeof number);
    return reading;
  }
};

class Parse final : public Mapper {
 public:
  explicit Parse(TaskContext& context) : skipped_(context.counter("Readings", "SKIPPED")) {}

  void map(std::string_view /*offset*/, std::string_view line, Output& output) override {
    const std::size_t tab = line.find('\t');
    std::int64_t number = 0;
    if (tab == line.npos || std::from_chars(&line[tab] + 1, line.end(), number).ec != std::errc()) {
      ++skipped_;
      return;
    }
    key_.assign(reinterpret_cast<const char*>(&number), sizeof number).append(line, 0, tab);
    output.emit(key_, "");
  }

 private:
  std::atomic<std::int64_t>& skipped_;
  std::string key_;
};

struct ByNameAndNumber final : Comparator {
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    const Reading x = Reading::from(a);
    const Reading y = Reading::from(b);
    return x.name != y.name ? x.name.compare(y.name)
                            : (x.number > y.number) - (x.number < y.number);
  }
};

struct ByName final : Comparator, Partitioner {
  [[nodiscard]] int compare(std::string_view a, std::string_view b) const override {
    return Reading::from(a).name.compare(Reading::from(b).name);
  }
  std::uint32_t partition(std::string_view key, std::string_view /*value*/,
                          std::uint32_t partitions) override {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(Reading::from(key).name) %
                                      partitions);
  }
};

// Takes its keys as a Reading, or as text of the form "name TAB integer".
class Join final : public Reducer {
 public:
  explicit Join(TaskContext& context) : keys_are_text_(context.input_types().key == "text") {}

  void reduce(std::string_view key, Values& values, Output& output) override {
    list_.clear();
    for (std::string_view value; values.next(value); list_ += ',') {
      const std::string_view own = values.key();
      keys_are_text_ ? list_ += own.substr(own.find('\t') + 1)
                     : list_ += std::to_string(Reading::from(own).number);
    }
    list_.pop_back();
    output.emit(keys_are_text_ ? key.substr(0, key.find('\t')) : Reading::from(key).name, list_);
  }

 private:
  const bool keys_are_text_;
  std::string list_;
};

}  // namespace

void spillway_plugin_v1(Registry& registry) {
  const Types readings{"example.Reading", "null"};
  registry.add_key_order(readings.key, make<ByNameAndNumber>);
  registry.add_mapper("parse", make<Parse>, readings);
  registry.add_partitioner("name", make<ByName>);
  registry.add_comparator("name", make<ByName>);
  registry.add_reducer("join", make<Join>, readings, {"text", "text"});
}
