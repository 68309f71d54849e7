// spillway inspect: tells what a file is and whether it is sound.
#include "libsort/stored/inspect.h"

#include "libsort/query/inputs/input_list.h"
#include "libsort/records/record_reader.h"
#include "tools/cli/arguments.h"
#include "tools/cli/console.h"
#include "tools/commands.h"
#include "tools/program.h"
#include "tools/read_options.h"

namespace spillway::cli {
namespace {

constexpr Option kInspectOptions[] = {
    {.name = "write-index",
     .help = "First write FILE.index for an lzop file, so that Hadoop can split it."},
};

// Unbuffered, since the header is known long before the checksums are.
struct Console final : ByteSink {
  void write(std::string_view bytes) override { print(bytes); }
};

int run_inspect(const Command& command, const Invocation& invocation) {
  ReadOptions options;
  bool writes_index = false;
  std::vector<std::string> paths;
  for (const Argument& argument : parse_arguments(command, invocation)) {
    if (argument.is("write-index")) {
      writes_index = true;
    } else if (!parse_read_option(argument, options)) {
      paths.push_back(*argument.value);
    }
  }
  if (paths.size() != 1) throw UsageError("name one FILE");

  if (writes_index) write_lzop_index(plain_queue(), paths[0]);
  Console console;
  const std::vector<std::string> files = list_inputs(paths, true).paths;
  if (!reads_parquet(files, options)) {
    if (files != paths)
      throw UsageError(
          "only a directory of Parquet is inspected as a whole; name one file, such as " +
          in_quotes(files[0]));
    inspect_file(plain_queue(), paths[0], options, console);
  } else if (invocation.parts.parquet != nullptr) {
    invocation.parts.parquet->inspect(files, console);
  } else {
    throw MissingPart(MissingPart::Part::parquet, input_name(files[0]) + " is a Parquet file");
  }
  return kExitSuccess;
}

}  // namespace

Command inspect_command() {
  return {
      .name = "inspect",
      .summary = "Tell what a file is, and test its checksums",
      .operands = "FILE",
      .examples = {{"Identify and check a file", "spillway inspect part-r-00000"},
                   {"Let Hadoop split an lzop file", "spillway inspect --write-index big.lzo"}},
      .groups = {{"Format", format_options()}, {"Index", kInspectOptions}},
      .notes =
          "Reads the whole file, and prints its header, its first blocks and where it can be "
          "split. The contents decide the codec, even against the extension. Damage ends the "
          "report with its offset and status 2. For a Parquet file, or a directory of them, it "
          "prints the columns and the row groups.",
      .run = with_parts<run_inspect>,
  };
}

}  // namespace spillway::cli
