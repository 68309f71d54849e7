// The keys that tasks and jobs act on: the engine's settings, and all that is built around it.
// JobConf, `spillway conf`, the statistics and the reference page all read this one table.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <spillway/job_conf.h>
#include <spillway/settings.h>

#include "libsort/base/settings_table.h"

namespace spillway::mapreduce {

struct Domain {
  enum class Kind { text, file_name, flag, integer, fraction, choice, byte, codec, type, engine };

  Kind kind = Kind::text;
  std::string_view words;  // Of a choice, between spaces. For text, what it is.
  double least = 0;
  double most = 0;
  std::uint64_t unit_bytes = 0;  // What an integer counts, if it is a size.
};

struct Parameter {
  std::string_view name;
  std::string_view old_name;
  Domain domain;
  std::string_view default_value;  // Empty if it has none.
  std::string_view help;
  std::string_view section;

  // What it takes, such as "0 to 1".
  [[nodiscard]] std::string values() const;
};

std::span<const Parameter> parameters();
// By either name. Null if there is none.
const Parameter* find_parameter(std::string_view key);
// "; did you mean 'X'?" for a key that is nearly one of them, else "".
std::string suggest_parameter(std::string_view key);

// Throws Error (invalid_argument) if the parameter has a value outside its domain.
void check_parameter(const JobConf& conf, const Parameter& parameter);

// A value without the blanks around it; empty if there is none.
std::string get_trimmed(const JobConf& conf, std::string_view key);
// For passing on a value that nobody may want: if its variables go round in a circle, as it is.
std::optional<std::string> get_or_as_written(const JobConf& conf, const std::string& key);
// Its words, between blanks.
std::vector<std::string> get_words(const JobConf& conf, std::string_view key);
// Its paths, between commas that are neither written \, nor within the braces of a pattern.
std::vector<std::string> get_paths(const JobConf& conf, std::string_view key);
// Appends one to such a list.
void add_path(std::string& list, std::string_view path);
// Of a separator, which may be written \t, \n or \0.
std::string get_separator(const JobConf& conf, std::string_view key);
// Of a parameter that is a choice: the place of its value among the words.
std::size_t get_choice(const JobConf& conf, std::string_view key);
// Of a separator that is one byte.
char get_byte(const JobConf& conf, std::string_view key);

// Copies one of the engine's settings, which `conf` must have.
void apply_setting(const JobConf& conf, std::string_view key, Settings& settings);

// docs/parameters.md.
std::string parameter_reference();

}  // namespace spillway::mapreduce
