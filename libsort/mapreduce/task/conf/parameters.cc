#include "libsort/mapreduce/task/conf/parameters.h"

#include <spillway/codec.h>

#include <iterator>
#include <sstream>

#include "libsort/base/spelling.h"
#include "libsort/base/text.h"
#include "libsort/formats/hadoop/data_type.h"
#include "libsort/mapreduce/task/conf/refused_keys.h"

namespace spillway::mapreduce {
namespace {

using Kind = Domain::Kind;
using ByName = std::map<std::string_view, const Parameter*>;

// Hadoop 0.20 had these between the old and the new.
constexpr std::pair<std::string_view, std::string_view> kThirdNames[] = {
    {"mapreduce.map.class", "mapreduce.job.map.class"},
    {"mapreduce.combine.class", "mapreduce.job.combine.class"},
    {"mapreduce.reduce.class", "mapreduce.job.reduce.class"},
    {"mapreduce.partitioner.class", "mapreduce.job.partitioner.class"},
    {"mapreduce.inputformat.class", "mapreduce.job.inputformat.class"},
    {"mapreduce.outputformat.class", "mapreduce.job.outputformat.class"},
};

const ByName& by_name() {
  static const ByName kByName = [] {
    ByName names;
    for (const Parameter& parameter : parameters()) {
      names[parameter.name] = &parameter;
      if (!parameter.old_name.empty()) names[parameter.old_name] = &parameter;
    }
    for (const auto& [third, name] : kThirdNames) names[third] = names.at(name);
    return names;
  }();
  return kByName;
}

std::string print_bound(double bound) {
  std::array<char, 32> digits;
  return {digits.begin(),
          std::to_chars(digits.begin(), digits.end(), bound, std::chars_format::fixed).ptr};
}

// The lookups of codecs and types list the names that they take.
template <typename Lookup>
void check_name(const JobConf& conf, std::string_view key, Lookup lookup) {
  try {
    lookup(get_trimmed(conf, key));
  } catch (const Error& error) {
    const std::string_view message = error.what();
    throw conf.bad_value(key, std::string(message.substr(message.rfind("; ") + 2)));
  }
}

std::string as_code(std::string_view text) {
  if (text.empty()) return "";
  return text == "\t" ? "TAB" : std::string("`").append(text).append("`");
}

}  // namespace

std::string Parameter::values() const {
  switch (domain.kind) {
    case Kind::flag:
      return "true or false";
    case Kind::integer:
    case Kind::fraction:
      return print_bound(domain.least) + " to " + print_bound(domain.most) +
             (domain.unit_bytes != 0 ? ", or a size" : "");
    case Kind::choice: {
      std::string list;
      const std::vector<std::string_view> words = split(domain.words, ' ');
      for (const std::string_view& word : words) {
        list.append(list.empty() ? "" : &word == &words.back() ? " or " : ", ").append(word);
      }
      return list;
    }
    case Kind::byte:
      return R"(one byte, \t, \n or \0)";
    case Kind::codec:
      return "a codec's name or Hadoop class";
    case Kind::type:
      return "a type's name or Hadoop class";
    default:
      return std::string(domain.words);
  }
}

const Parameter* find_parameter(std::string_view key) {
  const auto found = by_name().find(key);
  return found == by_name().end() ? nullptr : found->second;
}

std::string suggest_parameter(std::string_view key) {
  std::vector<std::string_view> names;
  // People leave out the front of a long key, or put the new front on an old one.
  std::string_view rest = key;
  consume(rest, "mapreduce.");
  const std::string ending = std::string(".").append(rest);
  std::string_view completed;
  for (const auto& [name, parameter] : by_name()) {
    names.push_back(name);
    const bool fits = std::count(rest.begin(), rest.end(), '.') >= (rest == key ? 1 : 2) &&
                      name.ends_with(ending);
    if (fits && (completed.empty() || name == parameter->name)) completed = name;
  }
  if (!completed.empty()) return "; did you mean '" + std::string(completed) + "'?";
  return suggest(key, names, Prefixes::do_not_count);
}

void check_parameter(const JobConf& conf, const Parameter& parameter) {
  const std::string_view key = parameter.name;
  if (!conf.get(key)) return;
  Settings scratch;
  switch (parameter.domain.kind) {
    case Kind::text:
      return;
    case Kind::file_name:
      if (const std::string name = get_trimmed(conf, key);
          !name.empty() && name.find('/') == name.npos)
        return;
      throw conf.bad_value(key, "it takes " + parameter.values());
    case Kind::flag:
      return static_cast<void>(conf.get_bool(key));
    case Kind::integer:
      return static_cast<void>(conf.get_int(key));
    case Kind::fraction:
      return static_cast<void>(conf.get_double(key));
    case Kind::choice:
      return static_cast<void>(get_choice(conf, key));
    case Kind::byte:
      return static_cast<void>(get_byte(conf, key));
    case Kind::codec:
      return check_name(conf, key, find_codec);
    case Kind::type:
      return check_name(conf, key, [](const std::string& name) { return DataType(name); });
    case Kind::engine:
      return apply_setting(conf, key, scratch);
  }
}

std::string get_trimmed(const JobConf& conf, std::string_view key) {
  return std::string(trim(conf.get(key).value_or("")));
}

std::optional<std::string> get_or_as_written(const JobConf& conf, const std::string& key) {
  try {
    return conf.get(key);
  } catch (const Error&) {
    const auto found = conf.properties().find(key);
    if (found == conf.properties().end()) throw;
    return found->second.value;
  }
}

std::size_t get_choice(const JobConf& conf, std::string_view key) {
  const Parameter& parameter = *find_parameter(key);
  const std::vector<std::string_view> words = split(parameter.domain.words, ' ');
  for (std::size_t place = 0; place < words.size(); ++place) {
    if (equal_ignoring_case(get_trimmed(conf, key), words[place])) return place;
  }
  throw conf.bad_value(key, "it takes " + parameter.values());
}

std::vector<std::string> get_words(const JobConf& conf, std::string_view key) {
  std::istringstream text(conf.get(key).value_or(""));
  return {std::istream_iterator<std::string>(text), {}};
}

std::vector<std::string> get_paths(const JobConf& conf, std::string_view key) {
  constexpr std::string_view kEscaped = ",{ \\";
  const std::string list = conf.get(key).value_or("") + ",";
  std::vector<std::string> paths;
  std::string path;
  std::size_t kept_bytes = 0;  // Blanks after them are not part of it.
  for (std::size_t at = 0, braces = 0; at < list.size(); ++at) {
    const bool is_last = at + 1 == list.size();
    if (list[at] == ',' && (braces == 0 || is_last)) {
      if (kept_bytes > 0) paths.push_back(path.substr(0, kept_bytes));
      path.clear();
      kept_bytes = 0;
    } else if (list[at] == '\\' && at + 2 < list.size() &&
               kEscaped.find(list[at + 1]) != list.npos) {
      kept_bytes = (path += list[++at]).size();
    } else if (!trim({&list[at], 1}).empty()) {
      braces += list[at] == '{' ? 1 : list[at] == '}' && braces > 0 ? -1 : 0;
      kept_bytes = (path += list[at]).size();
    } else if (!path.empty()) {
      path += list[at];
    }
  }
  return paths;
}

void add_path(std::string& list, std::string_view path) {
  if (!list.empty()) list += ',';
  for (const char& byte : path) {
    const bool is_outer_blank = byte == ' ' && (&byte == path.begin() || &byte + 1 == path.end());
    if (byte == ',' || byte == '{' || byte == '\\' || is_outer_blank) list += '\\';
    list += byte;
  }
}

std::string get_separator(const JobConf& conf, std::string_view key) {
  std::string value = conf.get(key).value_or("");
  if (value == "\\t") return "\t";
  if (value == "\\n") return "\n";
  return value == "\\0" ? std::string(1, '\0') : value;
}

char get_byte(const JobConf& conf, std::string_view key) {
  const std::string value = get_separator(conf, key);
  if (value.size() == 1) return value[0];
  throw conf.bad_value(key, "it takes " + find_parameter(key)->values());
}

void apply_setting(const JobConf& conf, std::string_view key, Settings& settings) {
  const Parameter& parameter = *find_parameter(key);
  std::string value = get_trimmed(conf, key);
  if (parameter.name.ends_with(".codec")) check_name(conf, key, find_codec);
  // Numbers may be spelled as Java reads them.
  if (value.starts_with("0x") || value.starts_with('+') || parameter.name.ends_with(".percent")) {
    if (!equal_ignoring_case(value, "auto")) value = print_bound(conf.get_double(key));
  }
  try {
    settings.set(key, value);
  } catch (const Error&) {
    throw conf.bad_value(key, "it takes " + parameter.values());
  }
}

std::string parameter_reference() {
  std::string page =
      "# Parameters of tasks and jobs\n\n"
      "`spillway docs parameters` writes this page. A key's two names are one setting.\n"
      "[Configuration](tasks.md#configuration) says where values come from.\n";
  std::string_view section;
  for (const Parameter& parameter : parameters()) {
    if (section != parameter.section) {
      section = parameter.section;
      page.append("\n## ").append(section).append("\n\n");
      page += "| Key, and its other name | Takes | Default | Meaning |\n|---|---|---|---|\n";
    }
    page += "| " + as_code(parameter.name);
    if (!parameter.old_name.empty()) page += "<br>" + as_code(parameter.old_name);
    page += " | " + parameter.values() + " | " + as_code(parameter.default_value) + " | ";
    page.append(parameter.help).append(" |\n");
  }
  return page + refused_keys_reference();
}

}  // namespace spillway::mapreduce
