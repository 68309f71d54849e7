#include "libsort/mapreduce/task/catalog.h"

#include <dlfcn.h>

#include <filesystem>

#include "libsort/base/spelling.h"
#include "libsort/base/text.h"
#include "libsort/formats/hadoop/data_type.h"
#include "libsort/mapreduce/task/builtins.h"
#include "libsort/mapreduce/task/conf/parameters.h"

namespace spillway::mapreduce {
namespace {

constexpr std::string_view kPluginKey = "mapreduce.job.jar";

constexpr std::pair<std::string_view, std::string_view> kHadoopClasses[] = {
    {"Mapper", "builtin:identity"},
    {"IdentityMapper", "builtin:identity"},
    {"InverseMapper", "builtin:inverse"},
    {"TokenCountMapper", "builtin:words"},
    {"TokenCounterMapper", "builtin:words"},
    {"Reducer", "builtin:identity"},
    {"IdentityReducer", "builtin:identity"},
    {"IntSumReducer", "builtin:sum"},
    {"LongSumReducer", "builtin:sum"},
    {"ValueAggregatorReducer", "builtin:aggregate"},
    {"HashPartitioner", "hash"},
    {"KeyFieldBasedPartitioner", "keyfield"},
    {"TotalOrderPartitioner", "totalorder"},
    {"KeyFieldBasedComparator", "keyfield"},
    {"TextInputFormat", "text"},
    {"KeyValueTextInputFormat", "keyvalue"},
    {"FixedLengthInputFormat", "fixed"},
    {"SequenceFileInputFormat", "sequencefile"},
    {"SequenceFileAsTextInputFormat", "sequencefile"},
    {"AutoInputFormat", "auto"},
    {"TextOutputFormat", "text"},
    {"SequenceFileOutputFormat", "sequencefile"},
};

void load_plugin(const JobConf& conf, Registry& registry) {
  const std::string path = std::filesystem::absolute(get_trimmed(conf, kPluginKey));
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw conf.bad_value(kPluginKey, dlerror());
  void* const entry = dlsym(library, "spillway_plugin_v1");
  if (entry == nullptr) {
    throw conf.bad_value(kPluginKey, "a plug-in must define the function spillway_plugin_v1");
  }
  reinterpret_cast<decltype(&spillway_plugin_v1)>(entry)(registry);
}

}  // namespace

Catalog::Catalog(const JobConf& conf, const TaskOptions& options) {
  add_builtins(*this);
  prefix_ = "plugin:";
  if (options.plugin) options.plugin(*this);
  if (conf.is_set(kPluginKey)) load_plugin(conf, *this);
}

void Catalog::add_key_order(std::string_view type, Factory<Comparator> make) {
  key_orders[DataType(type).hadoop_class()] = std::move(make);
}

std::string component_name(const JobConf& conf, std::string_view key) {
  std::string name = get_trimmed(conf, key);
  const bool takes_commands = find_parameter(key)->domain.words.ends_with("command");
  const bool is_hadoops = name.starts_with("org.apache.hadoop.");
  const std::string simple = is_hadoops ? name.substr(name.rfind('.') + 1) : name;
  for (const auto& [hadoop_class, ours] : kHadoopClasses) {
    if (simple == hadoop_class && (is_hadoops || !takes_commands)) return std::string(ours);
  }
  if (name == "aggregate") return "builtin:aggregate";  // As Streaming spells it.
  if (takes_commands || name.starts_with("plugin:")) return name;
  if (name.starts_with("builtin:")) name.erase(0, name.find(':') + 1);
  std::transform(name.begin(), name.end(), name.begin(), ascii_lower);
  return name;
}

bool is_command(std::string_view name) {
  return !name.starts_with("builtin:") && !name.starts_with("plugin:") &&
         !name.starts_with("org.apache.hadoop.");
}

Error unknown_component(const JobConf& conf, std::string_view key,
                        const std::vector<std::string_view>& known) {
  const std::string name = component_name(conf, key);
  std::string remedy = "it takes " + find_parameter(key)->values();
  for (const std::string_view& candidate : known) {
    remedy.append(&candidate == &known.front() ? "; the names are " : ", ").append(candidate);
  }
  if (name.starts_with("plugin:") && !conf.is_set(kPluginKey)) {
    remedy += "; name the plug-in's library with --plugin or " + std::string(kPluginKey);
  }
  return conf.bad_value(key, remedy + suggest(name, known));
}

}  // namespace spillway::mapreduce
