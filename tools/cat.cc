// spillway cat: prints files of any format and codec as text.
#include "libsort/io/file_sink.h"
#include "libsort/query/inputs/input_list.h"
#include "libsort/query/print_table.h"
#include "tools/cli/arguments.h"
#include "tools/commands.h"
#include "tools/program.h"
#include "tools/read_options.h"

namespace spillway::cli {
namespace {

constexpr std::string_view kTableFormats[] = {"csv", "tsv", "jsonl"};
constexpr Option kTableOptions[] = {
    {.name = "output-format",
     .value = "FORMAT",
     .help = "Print a table as csv, tsv or jsonl. Parquet is printed as csv by default.",
     .choices = "csv tsv jsonl"},
};

// Appending a file to itself would not end before the disk is full.
void refuse_own_output(const File& input, const File& output) {
  const struct stat status = input.status();
  if (S_ISREG(status.st_mode) && status.st_size > 0 && same_file(status, output.status())) {
    throw Error(ErrorCode::invalid_argument, input.name() + " is also the output");
  }
}

int run_cat(const Command& command, const Invocation& invocation) {
  const std::vector<Argument> arguments = parse_arguments(command, invocation);
  Team team(thread_count(arguments));
  ReadOptions options{.team = &team};
  FileSortOptions table{.parsers = invocation.parts.parsers, .parquet = invocation.parts.parquet};
  for (const Argument& argument : arguments) {
    if (argument.is("output-format")) {
      table.output_format =
          kTableFormats[parse_choice("--output-format", *argument.value, kTableFormats)];
    } else if (!parse_read_option(argument, options)) {
      table.inputs.push_back(*argument.value);
    }
  }
  if (table.inputs.empty()) table.inputs = {"-"};
  const InputList list = list_inputs(table.inputs, true);
  const std::vector<std::string>& paths = list.paths;
  // A directory of tables is one table.
  const TableFormat named =
      list.operand_sizes.empty() ? TableFormat::other : format_by_name(paths[0]);
  if (!table.output_format && named != TableFormat::other && named != TableFormat::parquet)
    table.output_format = kTableFormatNames[static_cast<int>(named)];
  if (!table.output_format && reads_parquet(paths, options)) table.output_format = "csv";

  FileSink output(plain_queue(), "-");
  try {
    if (table.output_format) print_table(table, output);
    for (const std::string& path : std::span(paths).first(table.output_format ? 0 : paths.size())) {
      StoredFile input(plain_queue(), path, options);
      refuse_own_output(input.file(), output.file());
      input.send_text(output, Separators::print);
    }
  } catch (const Error&) {
    output.commit();  // What came before the damage may be all that can be saved.
    throw;
  }
  output.commit();
  return kExitSuccess;
}

}  // namespace

Command cat_command() {
  return {
      .name = "cat",
      .summary = "Print compressed files, Parquet and Hadoop's files as text",
      .operands = "[FILE]...",
      .examples = {{"Decompress files of any codec", "spillway cat a.gz b.zst c.snappy"},
                   {"Print a SequenceFile", "spillway cat part-r-00000"},
                   {"Print one partition of a map's output",
                    "spillway cat --value-type int --partition 3 file.out"},
                   {"Print the lines of one split", "spillway cat --range 128M:128M big.bz2"}},
      .groups = {{"Format", format_options()},
                 {"Records", record_options()},
                 {"Tables", kTableOptions}},
      .notes =
          "Text is printed unchanged. Other records are printed as key, TAB, value, each as "
          "Hadoop prints it. With no FILE, or when FILE is -, read standard input.",
      .run = with_parts<run_cat>,
  };
}

}  // namespace spillway::cli
