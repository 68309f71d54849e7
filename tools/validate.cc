// spillway validate: checks that files are in order, and that they hold the records of an input.

#include "libsort/base/errors.h"
#include "libsort/sort/check_files.h"
#include "libsort/sort/sort_files.h"
#include "tools/cli/arguments.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/sort/record_options.h"

namespace spillway::cli {
namespace {

constexpr Option kValidateOptions[] = {
    {.name = "against",
     .value = "INPUT",
     .help = "Also check that the files hold exactly the records of INPUT; repeat it for several. "
             "With -u, INPUT is sorted to find which of them are kept."},
};

struct ValidateRequest {
  std::vector<std::string> files;
  std::vector<std::string> inputs;
  RecordOptions records;
};

ValidateRequest parse_validate_request(const Command& command, const Invocation& invocation) {
  ValidateRequest request;
  RecordOptionParser parser(invocation);
  const std::vector<Argument> arguments = parse_arguments(command, invocation);
  for (std::size_t at = 0; at < arguments.size();) {
    const std::size_t taken = parser.take(arguments, at);
    if (taken == 0) request.inputs.push_back(*arguments[at].value);
    at += std::max<std::size_t>(taken, 1);
  }
  request.files = parser.files().empty() ? std::vector<std::string>{"-"} : parser.files();
  const auto reads_stdin = [](const std::vector<std::string>& paths) {
    return std::count(paths.begin(), paths.end(), "-") > 0;
  };
  if (reads_stdin(request.files) && reads_stdin(request.inputs)) {
    throw UsageError("standard input cannot be both the result and its input");
  }
  request.records = parser.finish();
  return request;
}

RecordChecksum expected_checksum(const ValidateRequest& request, std::string_view terminator) {
  if (!request.records.unique) {
    return check_files(request.inputs, request.records, {}, Check::checksum_only).checksum;
  }
  RecordChecksum checksum;
  sort_files({.inputs = request.inputs, .records = request.records},
             [&](std::string_view record) { checksum.add(record, terminator); });
  return checksum;
}

std::string summary(const RecordChecksum& checksum) {
  return std::to_string(checksum.records()) + " records with checksum " + checksum.hex();
}

int run_validate(const Command& command, const Invocation& invocation) {
  const ValidateRequest request = parse_validate_request(command, invocation);
  const CheckResult result = check_files(request.files, request.records, {}, Check::everything);
  print(concat({"records: ", std::to_string(result.checksum.records()), "\nchecksum: ",
                result.checksum.hex(), "\nrepeated keys: ", std::to_string(result.repeated_keys),
                "\nout of order: ", std::to_string(result.disorders), "\n"}));
  bool passed = !result.first_disorder;
  if (!passed) {
    const auto& [path, number, record] = *result.first_disorder;
    report(invocation.program, concat({input_name(path), ", record ", std::to_string(number),
                                       " is the first out of order: ", in_quotes(record)}));
  }
  if (!request.inputs.empty()) {
    const RecordChecksum expected = expected_checksum(request, result.terminator);
    print(expected == result.checksum ? "against input: same records\n"
                                      : "against input: DIFFERENT\n");
    if (expected != result.checksum) {
      passed = false;
      report(invocation.program, "records were lost, added or changed: expected " +
                                     summary(expected) + ", found " + summary(result.checksum));
    }
  }
  return passed ? kExitSuccess : kExitCheckFailed;
}

}  // namespace

Command validate_command() {
  std::vector<OptionGroup> groups = record_option_groups();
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
          "Give it the ordering options that the sort had. Several files are consecutive parts "
          "of one result.\n\n"
          "The checksum is the sum of every record's CRC-32, terminator included, as the Sort "
          "Benchmark's valsort has it. It does not depend on the order.\n\n"
          "The exit status is 0 if all is well, 1 if the check fails, and 2 on any error.",
      .run = run_validate,
  };
}

}  // namespace spillway::cli
