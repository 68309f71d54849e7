// spillway convert: writes a file in another format or codec.
#include "libsort/stored/convert.h"

#include "tools/cli/arguments.h"
#include "tools/commands.h"
#include "tools/read_options.h"

namespace spillway::cli {
namespace {

constexpr Option kConvertOptions[] = {
    {.name = "to-format",
     .value = "FORMAT",
     .help = "Write text, sequencefile or ifile. By default .seq means sequencefile; .txt, .csv, a "
             "codec's extension and - mean text; and any other OUT has the format of IN.",
     .choices = "text sequencefile ifile"},
    {.name = "to-codec",
     .value = "CODEC",
     .help = "Compress with CODEC, or CODEC:LEVEL. For text, the default follows OUT's extension; "
             "otherwise it is none.",
     .choices = kCodecChoices},
    {.name = "to-type",
     .value = "TYPE",
     .help = "What a SequenceFile compresses at a time: none, record or block (the default with a "
             "codec). Without --to-codec, record and block use deflate.",
     .choices = "none record block"},
};

int run_convert(const Command& command, const Invocation& invocation) {
  const std::vector<Argument> arguments = parse_arguments(command, invocation);
  Team team(thread_count(arguments));
  ReadOptions from{.team = &team};
  ConvertOptions to;
  std::vector<std::string> paths;
  for (const Argument& argument : arguments) {
    const std::string& value = *argument.value;
    if (argument.is("to-format")) {
      to.format = static_cast<FileFormat>(parse_choice("--to-format", value, kFileFormatNames));
    } else if (argument.is("to-codec")) {
      to.codec = value;
    } else if (argument.is("to-type")) {
      to.compression = static_cast<SequenceCompression>(
          parse_choice("--to-type", value, kSequenceCompressionNames));
    } else if (!parse_read_option(argument, from)) {
      paths.push_back(value);
    }
  }
  if (paths.size() != 2) throw UsageError("name two files, IN and OUT");

  StoredFile input(plain_queue(), paths[0], from);
  convert_file(plain_queue(), team, input, paths[1], to);
  return kExitSuccess;
}

}  // namespace

Command convert_command() {
  return {
      .name = "convert",
      .summary = "Write a file in another format or codec",
      .operands = "IN OUT",
      .examples = {{"Recompress text", "spillway convert logs.gz logs.zst"},
                   {"Make a SequenceFile of words and counts",
                    "spillway convert --value-type long --to-codec snappy counts.tsv counts.seq"},
                   {"Turn a SequenceFile into compressed text",
                    "spillway convert part-r-00000 part.txt.gz"}},
      .groups = {{"Input format", format_options()},
                 {"Input records", record_options()},
                 {"Output", kConvertOptions}},
      .notes =
          "A line splits at its first TAB into key and value. Records keep their order. An "
          "IFile's index goes to OUT.index. OUT appears only once it is complete, and may be "
          "IN. Either may be - for a standard stream.",
      .run = run_convert,
  };
}

}  // namespace spillway::cli
