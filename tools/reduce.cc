// spillway reduce: runs one reduce task.
#include "libsort/base/errors.h"
#include "libsort/base/meter.h"
#include "libsort/base/quantities.h"
#include "libsort/mapreduce/shuffle/protocol.h"
#include "tools/cli/arguments.h"
#include "tools/commands.h"
#include "tools/conf_options.h"
#include "tools/task_options.h"

namespace spillway::cli {
namespace {

constexpr Option kReduceFiles[] = {
    {.name = "partition", .value = "P", .help = "The partition to reduce, counted from 0."},
    {.name = "output",
     .value = "FILE",
     .help = "The result; - is the standard output. An extension such as .gz compresses it."},
    {.name = "secret-file", .value = "FILE", .help = "The secret of the servers in the URLs."},
};

int run_reduce(const Command& command, const Invocation& invocation) {
  const Stopwatch watch;
  const TaskArguments arguments =
      take_task_arguments(parse_arguments(command, invocation), invocation);
  const std::uint64_t partition = parse_count("--partition", arguments.required("partition"));
  if (partition > INT32_MAX) throw UsageError("--partition is over " + std::to_string(INT32_MAX));
  const std::string output = arguments.required("output");
  const std::vector<std::string> inputs = arguments.operands();
  if (inputs.empty()) throw UsageError("name at least one map output");
  const std::optional<std::string> secret_path = arguments.value("secret-file");

  RunFiles run_files(arguments.run_paths, invocation, inputs);
  mapreduce::ReduceTask task(arguments.conf,
                             secret_path ? mapreduce::read_secret(*secret_path) : "",
                             logging_to_standard_error());
  const mapreduce::TaskStats stats =
      task.run(static_cast<std::uint32_t>(partition), inputs, output);
  run_files.write(stats, watch.seconds());
  return kExitSuccess;
}

}  // namespace

Command reduce_command() {
  return {
      .name = "reduce",
      .summary = "Run a reduce task: fetch one partition of map outputs, merge and reduce it",
      .operands = "--partition P --output FILE MAP_OUTPUT...",
      .examples = {{"Add up the counts of two maps",
                    "spillway reduce --partition 0 --output counts --reducer builtin:sum m0 m1"},
                   {"Fetch from a server",
                    "spillway reduce --partition 3 --output part-3.gz --secret-file secret "
                    "http://node1:13562/m0,m1"}},
      .groups = {{"Files", kReduceFiles},
                 {"Reducing", reduce_code_options()},
                 {"Records", shared_code_options()},
                 {"Resources", task_resource_options()},
                 {"Configuration", conf_options()}},
      .notes =
          "A MAP_OUTPUT is a file with its index beside it, http://HOST:PORT/ID,ID... or "
          "http://HOST:PORT/mapOutput?job=JOB&map=ID,ID... It does not record its types or "
          "its order, so give the reduce the options that the maps had.\n\n" +
          std::string(kUserCodeNotes),
      .run = run_reduce,
  };
}

}  // namespace spillway::cli
