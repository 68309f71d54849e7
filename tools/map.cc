// spillway map: runs one map task.
#include "libsort/base/errors.h"
#include "libsort/base/meter.h"
#include "tools/cli/arguments.h"
#include "tools/commands.h"
#include "tools/conf_options.h"
#include "tools/read_options.h"
#include "tools/task_options.h"

namespace spillway::cli {
namespace {

constexpr Option kMapFiles[] = {
    {.name = "input", .value = "FILE", .help = "The file to map; - is the standard input."},
    {.name = "range",
     .value = "START:LENGTH",
     .help = "Map only the records that this split of it owns."},
    {.name = "output", .value = "FILE", .help = "The map output. Its index is FILE.index."},
};

int run_map(const Command& command, const Invocation& invocation) {
  const Stopwatch watch;
  const TaskArguments arguments =
      take_task_arguments(parse_arguments(command, invocation), invocation);
  if (!arguments.operands().empty()) {
    throw UsageError("extra operand " + in_quotes(arguments.operands()[0]) +
                     "; a map task has one --input");
  }
  mapreduce::Split split{arguments.required("input")};
  if (const std::optional<std::string> text = arguments.value("range")) {
    const ByteRange range = parse_range(*text);
    split.start = range.start;
    split.length = range.end - range.start;
  }
  const std::string output = arguments.required("output");

  RunFiles run_files(arguments.run_paths, invocation, {&split.path, 1});
  const mapreduce::TaskStats stats =
      mapreduce::MapTask(arguments.conf, logging_to_standard_error()).run(split, output);
  run_files.write(stats, watch.seconds());
  return kExitSuccess;
}

}  // namespace

Command map_command() {
  return {
      .name = "map",
      .summary = "Run a map task: one split in, one sorted and partitioned file out",
      .operands = "--input FILE --output FILE",
      .examples =
          {{"Count words, for four reducers",
            "spillway map --input book.txt --output m0 --mapper builtin:words "
            "--combiner builtin:sum --reducers 4"},
           {"Map the second 128 MiB with a command",
            "spillway map --input log.txt --range 128M:128M --output m1 --mapper 'cut -f3'"},
           {"See what a small buffer costs",
            "spillway map --input in.txt --output m0 -D io.sort.mb=10 --stats -"}},
      .groups = {{"Files", kMapFiles},
                 {"Mapping", map_code_options()},
                 {"Records", shared_code_options()},
                 {"Resources", task_resource_options()},
                 {"Configuration", conf_options()}},
      .notes = std::string(kUserCodeNotes),
      .run = run_map,
  };
}

}  // namespace spillway::cli
