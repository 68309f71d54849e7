#include "libsort/mapreduce/task/conf/task_environment.h"

#include "libsort/base/bytes.h"
#include "libsort/base/text.h"
#include "libsort/mapreduce/task/conf/parameters.h"

namespace spillway::mapreduce {
namespace {

constexpr std::size_t kMostVariableBytes = 120 * kKiB;  // The kernel refuses 128 KiB.

// Replaces each $NAME, as in PATH=$PATH:/opt/bin. The task's own variables hide inherited ones.
std::string expand_variables(std::string_view text, const Environment& own,
                             const Environment& inherited) {
  std::string expanded;
  while (!text.empty()) {
    const auto is_in_name = [](char byte) {
      return is_ascii_letter(byte) || is_digit(byte) || byte == '_';
    };
    const std::string name(text.begin() + 1,
                           std::find_if_not(text.begin() + 1, text.end(), is_in_name));
    if (text[0] != '$' || name.empty()) {
      expanded.append(1, text[0]).append(name);
    } else if (own.contains(name)) {
      expanded += own.at(name);
    } else if (inherited.contains(name)) {
      expanded += inherited.at(name);
    }
    text.remove_prefix(1 + name.size());
  }
  return expanded;
}

std::pair<std::string, std::string> split_assignment(const JobConf& conf, std::string_view key,
                                                     const std::string& item) {
  const std::size_t equals = item.find('=');
  if (equals == item.npos) throw conf.bad_value(key, "write NAME=VALUE");
  return {item.substr(0, equals), item.substr(equals + 1)};
}

// The keys PREFIX + NAME, by NAME.
std::map<std::string, std::string> keys_under(const JobConf& conf, std::string_view prefix) {
  std::map<std::string, std::string> keys;
  for (const auto& [key, property] : conf.properties()) {
    std::string_view name = key;
    if (property.value && consume(name, prefix) && !name.empty()) keys.emplace(name, key);
  }
  return keys;
}

// Those of a list, and then the `single` ones with keys of their own, which replace the list's.
void add_variables(const JobConf& conf, std::string_view list_key,
                   const std::map<std::string, std::string>& single, const Environment& inherited,
                   Environment& variables) {
  for (const std::string& item : conf.get_list(list_key)) {
    const auto [name, value] = split_assignment(conf, list_key, item);
    if (!single.contains(name)) variables[name] = expand_variables(value, variables, inherited);
  }
  for (const auto& [name, key] : single) {
    variables[name] = expand_variables(conf.get(key).value_or(""), variables, inherited);
  }
}

}  // namespace

bool is_variable_key(std::string_view key) {
  return key.starts_with("mapreduce.map.env.") || key.starts_with("mapreduce.reduce.env.") ||
         key.starts_with("mapreduce.admin.user.env.") || key.starts_with("mapred.child.env.");
}

Environment configured_variables(const JobConf& conf, TaskKind kind, const Environment& inherited) {
  Environment variables;
  add_variables(conf, "mapreduce.admin.user.env", keys_under(conf, "mapreduce.admin.user.env."),
                inherited, variables);
  const std::string own_key = key_for(kind, "env");
  std::map<std::string, std::string> single = keys_under(conf, own_key + ".");
  single.merge(keys_under(conf, "mapred.child.env."));
  add_variables(conf, conf.is_set(own_key) ? own_key : "mapred.child.env", single, inherited,
                variables);
  for (const std::string& item : get_words(conf, "stream.addenvironment")) {
    const auto [name, value] = split_assignment(conf, "stream.addenvironment", item);
    variables[name] = value;
  }
  for (const auto& [name, key] : keys_under(conf, kCommandVariablePrefix)) {
    variables[name] = conf.properties().at(key).value.value_or("");
  }
  return variables;
}

void export_setting(const JobConf& conf, const std::string& key, Environment& environment) {
  const std::optional<std::string> value = get_or_as_written(conf, key);
  if (!value) return;
  const auto limit = static_cast<std::size_t>(conf.get_int("stream.jobconf.truncate.limit"));
  const Parameter* const parameter = find_parameter(key);
  for (std::string name : {key, std::string(parameter ? parameter->old_name : "")}) {
    const auto is_unfit = [](char byte) { return !is_ascii_letter(byte) && !is_digit(byte); };
    std::replace_if(name.begin(), name.end(), is_unfit, '_');
    if (!name.empty()) environment[name] = value->substr(0, std::min(limit, kMostVariableBytes));
  }
}

Environment command_environment(const JobConf& conf) {
  const Environment inherited = inherited_environment();
  const TaskKind kind =
      conf.get_bool("mapreduce.task.ismap", true) ? TaskKind::map : TaskKind::reduce;
  Environment environment = inherited;
  for (const auto& [key, property] : conf.properties()) export_setting(conf, key, environment);
  for (const auto& [name, value] : configured_variables(conf, kind, inherited)) {
    const bool is_there = conf.is_set(kHasVariablesKey) && inherited.contains(name);
    environment[name] = is_there ? inherited.at(name) : value;
  }
  return environment;
}

}  // namespace spillway::mapreduce
