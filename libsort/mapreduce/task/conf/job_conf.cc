#include <pwd.h>
#include <spillway/job_conf.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>

#include "libsort/base/errors.h"
#include "libsort/base/quantities.h"
#include "libsort/base/text.h"
#include "libsort/mapreduce/task/conf/conf_file.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "libsort/mapreduce/task/conf/refused_keys.h"
#include "libsort/mapreduce/task/conf/task_environment.h"

namespace spillway::mapreduce {
namespace {

constexpr int kMostSubstitutions = 20;

std::string_view new_name(std::string_view key) {
  key = trim(key);
  const Parameter* const parameter = find_parameter(key);
  return parameter ? parameter->name : key;
}

// Decimal or 0x hex, as Hadoop reads it.
std::optional<std::int64_t> parse_integer(std::string_view text) {
  const bool negative = consume(text, "-");
  if (!negative) consume(text, "+");
  const int base = consume(text, "0x") || consume(text, "0X") ? 16 : 10;
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), magnitude, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  if (magnitude > std::uint64_t{INT64_MAX} + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<std::int64_t>(negative ? -magnitude : magnitude);
}

// The whole units in a size such as 1GB. Nothing for less than one: 0 often means "unset".
std::optional<std::int64_t> parse_units(std::string_view text, std::uint64_t unit_bytes) {
  const std::uint64_t units = size_with_unit(text).value_or(0) / unit_bytes;
  if (units == 0 || units > INT64_MAX) return std::nullopt;
  return static_cast<std::int64_t>(units);
}

// Java's own spellings, such as 0.8f, are read too.
std::optional<double> parse_real(std::string_view text) {
  if (const std::optional<std::int64_t> whole = parse_integer(text)) return *whole;
  consume(text, "+");
  if (text.find_last_of("fFdD") + 1 == text.size() && !text.empty()) text.remove_suffix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<bool> parse_flag(std::string_view text) {
  if (equal_ignoring_case(text, "true")) return true;
  return equal_ignoring_case(text, "false") ? std::optional(false) : std::nullopt;
}

template <typename Value>
Value get_typed(const JobConf& conf, std::string_view key, std::optional<Value> fallback,
                std::optional<Value> (*parse)(std::string_view), const char* kind) {
  const std::optional<std::string> text = conf.get(key);
  if (!text && fallback) return *fallback;
  const Parameter* const parameter = find_parameter(trim(key));
  const std::string takes = "it takes " + (parameter ? parameter->values() : kind);
  if (!text) throw Error(ErrorCode::invalid_argument, std::string(key) + " must be set; " + takes);
  std::optional<Value> value = parse(trim(*text));
  if constexpr (std::is_same_v<Value, std::int64_t>) {
    if (!value && parameter && parameter->domain.unit_bytes != 0)
      value = parse_units(trim(*text), parameter->domain.unit_bytes);
  }
  if (!value) throw conf.bad_value(key, takes);
  if (parameter && parameter->domain.least < parameter->domain.most) {
    const auto number = static_cast<double>(*value);
    if (number < parameter->domain.least || number > parameter->domain.most) {
      throw conf.bad_value(key, takes);
    }
  }
  return *value;
}

// NAME, NAME-default or NAME:-default.
std::optional<std::string> from_environment(std::string_view text) {
  const std::size_t dash = text.find('-');
  std::string name(text.substr(0, dash));
  const bool empty_is_unset = dash != std::string_view::npos && name.ends_with(':');
  if (empty_is_unset) name.pop_back();
  const char* const value = std::getenv(name.c_str());
  if (value != nullptr && (*value != '\0' || !empty_is_unset)) return value;
  if (dash == std::string_view::npos) return std::nullopt;
  return std::string(text.substr(dash + 1));
}

// The Java system properties that site files commonly use.
std::optional<std::string> system_property(std::string_view name) {
  if (name == "user.dir") return std::filesystem::current_path();
  if (name == "java.io.tmpdir") return "/tmp";
  if (name != "user.name" && name != "user.home") return std::nullopt;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings;
  getpwuid_r(geteuid(), &entry, strings.data(), strings.size(), &found);
  if (found == nullptr) return std::nullopt;
  return name == "user.name" ? entry.pw_name : entry.pw_dir;
}

// The first innermost ${name} in `text`, or an empty view.
std::string_view find_variable(std::string_view text) {
  for (std::size_t at = 0; (at = text.find("${", at)) != std::string_view::npos; at += 2) {
    const std::size_t end = text.find_first_of("}$ ", at + 2);
    if (end == std::string_view::npos) break;
    if (text[end] == '}' && end > at + 2) return text.substr(at, end + 1 - at);
  }
  return {};
}

std::string overruled(std::string_view key, const JobConf::Property& final,
                      const JobConf::Property& other) {
  return "ignoring the value " + in_quotes(other.value.value_or("")) + " for " + std::string(key) +
         " from " + other.origin + ", because it is final in " + final.origin;
}

}  // namespace

JobConf::JobConf() {
  for (const Parameter& parameter : parameters()) {
    if (!parameter.default_value.empty()) {
      set(parameter.name, parameter.default_value, Layer::defaults);
    }
  }
}

void JobConf::load_site_files() {
  const char* const directory = std::getenv("HADOOP_CONF_DIR");
  if (directory == nullptr || *directory == '\0') return;
  std::error_code error;
  if (!std::filesystem::is_directory(directory, error)) {
    warnings_.push_back("HADOOP_CONF_DIR is " + in_quotes(directory) + ", which is no directory");
  }
  for (const char* const name : {"core-site.xml", "mapred-site.xml"}) {
    const std::string path = std::filesystem::path(directory) / name;
    if (std::filesystem::exists(path, error)) load(path, Layer::site);
  }
}

void JobConf::load(const std::string& path, Layer layer) {
  ConfFile file = read_conf_file(path);
  warnings_.insert(warnings_.end(), file.warnings.begin(), file.warnings.end());
  for (auto& [key, property] : file.properties) {
    property.layer = layer;
    define(key, std::move(property));
  }
}

void JobConf::define(std::string_view key, Property property) {
  key = trim(key);
  if (key.empty()) {
    throw Error(ErrorCode::invalid_argument, "a setting from " + property.origin + " has no name");
  }
  if (find_parameter(key) == nullptr && !is_variable_key(key) && !is_refused_key(key)) {
    if (const std::string suggestion = suggest_parameter(key); !suggestion.empty()) {
      warnings_.push_back("unknown key " + in_quotes(key) + " from " + property.origin +
                          suggestion);
    }
  }
  const auto [place, is_new] = properties_.try_emplace(std::string(new_name(key)), property);
  if (is_new) return;
  Property& held = place->second;
  if (property.layer < held.layer) std::swap(held, property);  // As if they had come in order.
  if (held.is_final) {
    if (property.value && property.value != held.value) {
      warnings_.push_back(overruled(key, held, property));
    }
    return;
  }
  if (!property.value) property.value = held.value;
  held = std::move(property);
}

void JobConf::set(std::string_view key, std::string_view value, Layer layer) {
  constexpr std::array kOrigins = {"default", "a site file", "a file", "the application", "-D"};
  define(key, {std::string(value), kOrigins.at(static_cast<std::size_t>(layer)), layer});
}

void JobConf::set_int(std::string_view key, std::int64_t value) { set(key, std::to_string(value)); }

void JobConf::set_double(std::string_view key, double value) {
  std::array<char, 32> digits;
  set(key, {digits.begin(), std::to_chars(digits.begin(), digits.end(), value).ptr});
}

void JobConf::set_bool(std::string_view key, bool value) { set(key, value ? "true" : "false"); }

void JobConf::set_map_output_types(std::string_view key, std::string_view value) {
  set("mapreduce.map.output.key.class", key);
  set("mapreduce.map.output.value.class", value);
}

void JobConf::set_output_types(std::string_view key, std::string_view value) {
  set("mapreduce.job.output.key.class", key);
  set("mapreduce.job.output.value.class", value);
}

void JobConf::compress_map_output(std::string_view codec) {
  set_bool("mapreduce.map.output.compress", true);
  set("mapreduce.map.output.compress.codec", codec);
}

void JobConf::compress_output(std::string_view codec) {
  set_bool("mapreduce.output.fileoutputformat.compress", true);
  set("mapreduce.output.fileoutputformat.compress.codec", codec);
}

void JobConf::add_to_paths(std::string_view key, std::string_view path) {
  std::string list = is_set(key) ? *find(key)->value : "";
  add_path(list, path);
  set(key, list);
}

void JobConf::add_input_path(std::string_view path) {
  add_to_paths("mapreduce.input.fileinputformat.inputdir", path);
}

void JobConf::add_cache_file(std::string_view path) {
  add_to_paths("mapreduce.job.cache.files", path);
}

void JobConf::add_cache_archive(std::string_view path) {
  add_to_paths("mapreduce.job.cache.archives", path);
}

void JobConf::set_max_attempts(int of_maps, int of_reduces) {
  set_int("mapreduce.map.maxattempts", of_maps);
  set_int("mapreduce.reduce.maxattempts", of_reduces);
}

void JobConf::set_tolerated_failure_percent(int of_maps, int of_reduces) {
  set_int("mapreduce.map.failures.maxpercent", of_maps);
  set_int("mapreduce.reduce.failures.maxpercent", of_reduces);
}

void JobConf::set_speculative_execution(bool of_maps, bool of_reduces) {
  set_bool("mapreduce.map.speculative", of_maps);
  set_bool("mapreduce.reduce.speculative", of_reduces);
}

const JobConf::Property* JobConf::find(std::string_view key) const {
  const auto found = properties_.find(new_name(key));
  return found == properties_.end() || !found->second.value ? nullptr : &found->second;
}

std::optional<std::string> JobConf::substitute(std::string_view name) const {
  if (consume(name, "env.")) return from_environment(name);
  if (std::optional<std::string> value = system_property(name)) return value;
  if (const Property* const property = find(name)) return property->value;
  // Hadoop's own default, which site files build on.
  return name == "hadoop.tmp.dir" ? std::optional("/tmp/hadoop-${user.name}") : std::nullopt;
}

std::optional<std::string> JobConf::get(std::string_view key) const {
  const Property* const property = find(key);
  if (property == nullptr) return std::nullopt;
  std::string value = *property->value;
  if (property->is_literal) return value;
  for (int done = 0; done < kMostSubstitutions; ++done) {
    const std::string_view variable = find_variable(value);
    if (variable.empty()) return value;
    const std::optional<std::string> text = substitute(variable.substr(2, variable.size() - 3));
    if (!text) return value;
    // Hadoop leaves foo=${foo} as it is. No parameter of ours can mean that.
    if (text->find(variable) != text->npos && find_parameter(trim(key)) == nullptr)
      return property->value;
    value.replace(variable.data() - value.data(), variable.size(), *text);
  }
  throw bad_value(key, "it takes " + std::to_string(kMostSubstitutions) +
                           " or more substitutions; does a variable refer to itself?");
}

std::int64_t JobConf::get_int(std::string_view key, std::optional<std::int64_t> fallback) const {
  return get_typed(*this, key, fallback, parse_integer, "a whole number");
}

double JobConf::get_double(std::string_view key, std::optional<double> fallback) const {
  return get_typed(*this, key, fallback, parse_real, "a number");
}

bool JobConf::get_bool(std::string_view key, std::optional<bool> fallback) const {
  return get_typed(*this, key, fallback, parse_flag, "true or false");
}

std::vector<std::string> JobConf::get_list(std::string_view key) const {
  const std::string value = get(key).value_or("");
  std::vector<std::string> items;
  for (const std::string_view item : split(value, ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

bool JobConf::is_set(std::string_view key) const {
  const Property* const property = find(key);
  return property != nullptr && property->layer != Layer::defaults;
}

void JobConf::check() const {
  for (const Parameter& parameter : parameters()) check_parameter(*this, parameter);
  check_refused_keys(*this);
}

Error JobConf::bad_value(std::string_view key, const std::string& remedy) const {
  std::string names(new_name(key));
  const Parameter* const parameter = find_parameter(names);
  if (parameter && !parameter->old_name.empty()) {
    names.append(" (").append(parameter->old_name).append(")");
  }
  const Property* const property = find(key);
  if (property == nullptr) return {ErrorCode::invalid_argument, names + " is not set; " + remedy};
  return {ErrorCode::invalid_argument, "invalid value " + in_quotes(*property->value) + " for " +
                                           names + ", from " + property->origin + "; " + remedy};
}

}  // namespace spillway::mapreduce
