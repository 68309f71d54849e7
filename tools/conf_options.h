// --conf and -D, and the options that are short for a -D.
#pragma once

#include <spillway/job_conf.h>

#include "tools/cli/command.h"

namespace spillway::cli {

std::span<const Option> conf_options();

// KEY=VALUE.
std::pair<std::string_view, std::string_view> parse_definition(std::string_view text);

// Sets `key` as -D would, with the option as its origin.
void set_from_option(mapreduce::JobConf& conf, std::string_view key, std::string_view value,
                     const Option& option);

// Returns false if the argument is not one of conf_options().
bool take_conf_option(const Argument& argument, mapreduce::JobConf& conf);

// All but the first `reported`.
void report_warnings(const Invocation& invocation, const mapreduce::JobConf& conf,
                     std::size_t reported = 0);

}  // namespace spillway::cli
