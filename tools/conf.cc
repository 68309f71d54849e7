// spillway conf: shows the configuration that a task would have.
#include "libsort/base/errors.h"
#include "libsort/mapreduce/task/conf/parameters.h"
#include "tools/cli/arguments.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/conf_options.h"
#include "tools/task_options.h"

namespace spillway::cli {
namespace {

// So that each setting is one line of three fields.
std::string escaped(std::string_view text) {
  std::string line;
  for (const char byte : text) {
    const std::size_t special = std::string_view("\t\n\r\x1b").find(byte);
    line += special == std::string_view::npos ? std::string(1, byte)
                                              : std::string{'\\', "tnre"[special]};
  }
  return line;
}

void print_all(const mapreduce::JobConf& conf) {
  std::string text;
  for (const auto& [key, property] : conf.properties()) {
    text +=
        concat({escaped(key), "\t", escaped(mapreduce::get_or_as_written(conf, key).value_or("")),
                "\t", property.origin, property.is_final ? ", final\n" : "\n"});
  }
  print(text);
}

int run_conf(const Command& command, const Invocation& invocation) {
  const TaskArguments arguments =
      take_task_arguments(parse_arguments(command, invocation), invocation);
  const mapreduce::JobConf& conf = arguments.conf;
  conf.check();
  if (arguments.operands().empty()) print_all(conf);
  std::string values;
  for (const std::string& key : arguments.operands()) {
    const std::optional<std::string> value = conf.get(key);
    if (!value && mapreduce::find_parameter(key) == nullptr) {
      throw Error(ErrorCode::invalid_argument,
                  "the key " + in_quotes(key) + " is not set" + mapreduce::suggest_parameter(key));
    }
    values += value.value_or("") + "\n";
  }
  print(values);
  return kExitSuccess;
}

}  // namespace

Command conf_command() {
  return {
      .name = "conf",
      .summary = "Show the configuration of tasks and jobs, and where each value comes from",
      .operands = "[KEY]...",
      .examples = {{"Show everything", "spillway conf --conf job.xml"},
                   {"Get one value, by either name", "spillway conf io.sort.mb"}},
      .groups = {{"Configuration", conf_options()}},
      .notes =
          "Given keys, it prints one value on each line. Otherwise each line is a key, its "
          "value and its origin, between TABs. A value outside its range is an error.",
      .run = run_conf,
  };
}

}  // namespace spillway::cli
