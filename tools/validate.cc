// spillway validate: checks that files are in order, and that they hold the records of an input.

#include "libsort/base/errors.h"
#include "libsort/query/checks/check_result.h"
#include "libsort/records/record_reader.h"
#include "tools/cli/arguments.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/program.h"
#include "tools/sort/gnu_values.h"
#include "tools/sort/record_options.h"

namespace spillway::cli {
namespace {

constexpr Option kValidateOptions[] = {
    {.name = "against",
     .value = "INPUT",
     .help = "Also check that the files hold exactly the records of INPUT; repeat it for several. "
             "If the options drop or add up records, INPUT is sorted to find the result."},
    gnu_option('S', "buffer-size", "SIZE", "Keep that sort within SIZE of memory."),
    gnu_option('T', "temporary-directory", "DIR", "Let it spill to DIR."),
};

int run_validate(const Command& command, const Invocation& invocation) {
  FileSortOptions options;
  RecordOptionParser parser(command, invocation, options);
  std::vector<std::string> inputs;
  const std::vector<Argument> arguments = parse_arguments(command, invocation);
  for (std::size_t at = 0; at < arguments.size();) {
    const std::size_t taken = parser.take(arguments, at);
    if (taken == 0 && arguments[at].is('S')) {
      options.settings.memory_bytes = std::max<std::uint64_t>(
          parse_memory(arguments[at], invocation.as_gnu_sort), kLeastMemoryBytes);
      options.limits_process = true;
    } else if (taken == 0) {
      (arguments[at].is('T') ? options.settings.temp_directories : inputs)
          .push_back(*arguments[at].value);
    }
    at += std::max<std::size_t>(taken, 1);
  }
  parser.finish();
  std::vector<std::string> results = std::exchange(options.inputs, inputs);
  if (results.empty()) results = {"-"};
  if (std::ranges::count(results, "-") > 0 && std::ranges::count(inputs, "-") > 0)
    throw UsageError("standard input cannot be both the result and its input");

  ResultCheck check(std::move(options), results);
  const CheckResult& result = check.read();
  print(concat({"records: ", std::to_string(result.checksum.records()),
                "\nchecksum: ", result.checksum.hex(), "\n"}));
  if (check.has_order()) {
    print(concat({"repeated keys: ", std::to_string(result.repeated_keys),
                  "\nout of order: ", std::to_string(result.disorders), "\n"}));
  }
  bool passed = !result.first_disorder;
  if (!passed) {
    const auto& [path, number, record] = *result.first_disorder;
    report(invocation.program, concat({input_name(path), ", record ", std::to_string(number),
                                       " is the first out of order: ", in_quotes(record)}));
  }
  if (!inputs.empty()) {
    const std::optional<std::string> difference = check.difference_from_inputs();
    print(difference ? "against input: DIFFERENT\n" : "against input: same records\n");
    if (difference) report(invocation.program, *difference);
    passed &= !difference;
  }
  return passed ? kExitSuccess : kExitCheckFailed;
}

}  // namespace

Command validate_command() {
  // Those that say what a record is, how records are ordered, and what is wanted of them.
  const auto offers = [](const FileOption& row) {
    return row.group != "Join" && row.option.name != "debug" && row.group != "Files" &&
           row.group != "Resources";
  };
  const OptionGroup own[] = {{"Ordering", sort_word_option()}};
  std::vector<OptionGroup> groups = file_option_groups(offers, own);
  groups.insert(groups.begin(), {"Options", kValidateOptions});
  return {
      .name = "validate",
      .summary = "Check the order, the count and the checksum of sorted files",
      .operands = "[FILE]...",
      .examples = {{"Check a sort", "spillway validate -k2,2n --against input.txt sorted.txt"},
                   {"Check the parts of a Sort Benchmark result",
                    "spillway validate --record-size 100 --key-size 10 part-*"}},
      .groups = groups,
      .notes =
          "Give it the options that the sort had for its records, keys and result. Several files "
          "are consecutive parts of one result. The order of counts, of sums, and after --shuffle "
          "or --keep-order is not checked, and nor is that of --cluster-by. A result in another "
          "format than its input is compared by its cells.\n\n"
          "The checksum is the sum of every record's CRC-32, terminator included, as the Sort "
          "Benchmark's valsort has it. It does not depend on the order.\n\n"
          "The exit status is 0 if all is well, 1 if the check fails, and 2 on any error.",
      .run = with_parts<run_validate>,
  };
}

}  // namespace spillway::cli
