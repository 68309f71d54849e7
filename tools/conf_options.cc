#include "tools/conf_options.h"

#include "libsort/base/errors.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"

namespace spillway::cli {
namespace {

constexpr Option kConfOptions[] = {
    {.name = "conf",
     .value = "FILE",
     .help = "Read one of Hadoop's XML files, after core-site.xml and mapred-site.xml in "
             "HADOOP_CONF_DIR."},
    {.letter = 'D',
     .value = "KEY=VALUE",
     .help = "Set a key, by its old or its new name, unless a file has made it final. 'spillway "
             "docs parameters' lists them."},
};

}  // namespace

std::span<const Option> conf_options() { return kConfOptions; }

std::pair<std::string_view, std::string_view> parse_definition(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == text.npos) throw UsageError("-D takes KEY=VALUE, not " + in_quotes(text));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void set_from_option(mapreduce::JobConf& conf, std::string_view key, std::string_view value,
                     const Option& option) {
  const std::string origin =
      option.name.empty() ? std::string{'-', option.letter} : concat({"--", option.name});
  conf.define(key, {.value = std::string(value),
                    .origin = origin,
                    .layer = mapreduce::Layer::command_line,
                    .is_literal = option.letter != 'D'});
}

bool take_conf_option(const Argument& argument, mapreduce::JobConf& conf) {
  if (argument.is("conf")) conf.load(*argument.value);
  if (!argument.is('D')) return argument.is("conf");
  const auto [key, value] = parse_definition(*argument.value);
  set_from_option(conf, key, value, *argument.option);
  return true;
}

void report_warnings(const Invocation& invocation, const mapreduce::JobConf& conf,
                     std::size_t reported) {
  for (const std::string& warning : std::span(conf.warnings()).subspan(reported)) {
    report(invocation.program, "warning: " + warning);
  }
}

}  // namespace spillway::cli
