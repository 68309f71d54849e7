// spillway validate: checks that files are in order, and that they hold the records of an input.

#include "libsort/query/checks/check_files.h"
#include "libsort/query/checks/check_summary.h"
#include "libsort/query/compile.h"
#include "tools/cli/arguments.h"
#include "tools/cli/console.h"
#include "tools/cli/text.h"
#include "tools/commands.h"
#include "tools/sort/record_options.h"

#include <filesystem>

namespace spillway::cli {
namespace {

constexpr Option kValidateOptions[] = {
    {.name = "against",
     .value = "INPUT",
     .help = "Also check that the files hold exactly the records of INPUT; repeat it for several. "
             "If the options drop or add up records, INPUT is sorted to find the result."},
};

struct ValidateRequest {
  std::vector<std::string> files;
  std::vector<std::string> inputs;
  RecordOptions records;
};

ValidateRequest parse_validate_request(const Command& command, const Invocation& invocation) {
  ValidateRequest request;
  FileSortOptions options;
  RecordOptionParser parser(command, invocation, options);
  const std::vector<Argument> arguments = parse_arguments(command, invocation);
  for (std::size_t at = 0; at < arguments.size();) {
    const std::size_t taken = parser.take(arguments, at);
    if (taken == 0) request.inputs.push_back(*arguments[at].value);
    at += std::max<std::size_t>(taken, 1);
  }
  request.files = options.inputs.empty() ? std::vector<std::string>{"-"} : options.inputs;
  const auto reads_stdin = [](const std::vector<std::string>& paths) {
    return std::count(paths.begin(), paths.end(), "-") > 0;
  };
  if (reads_stdin(request.files) && reads_stdin(request.inputs)) {
    throw UsageError("standard input cannot be both the result and its input");
  }
  parser.finish();
  request.records = compile_records(options);
  if (options.shuffle && !options.seed && options.limit && !request.inputs.empty()) {
    throw UsageError("which records --shuffle --limit kept cannot be known without its --seed");
  }
  return request;
}

RecordChecksum expected_checksum(const ValidateRequest& request, std::string_view terminator) {
  if (request.records.keeps_all()) {
    return check_files(request.inputs, request.records, {}, Check::checksum_only).checksum;
  }
  RecordChecksum checksum;
  sort_request({.inputs = request.inputs, .records = request.records},
               [&](std::string_view record) { checksum.add(record, terminator); });
  return checksum;
}

// Counts and sums have other columns than the input, and so no keys to check.
RecordOptions options_of_result(RecordOptions options) {
  if (!options.result.count && !options.summarises()) return options;
  if (options.is_table()) {
    const auto is_name = [](const ColumnSpec& spec) { return !spec.is_numbered(); };
    const bool implies_header = options.csv ||
                                std::ranges::any_of(options.table.columns, is_name) ||
                                std::ranges::any_of(options.result.sums, is_name);
    options.header_records =
        std::min<std::size_t>(options.header_records.value_or(implies_header ? 1 : 0), 1);
  }
  options.footer_lines = 0;
  options.table.columns.clear();
  options.table.group_columns = 0;
  return options;
}

std::string summary(const RecordChecksum& checksum) {
  return std::to_string(checksum.records()) + " records with checksum " + checksum.hex();
}

bool can_be_read_twice(const std::vector<std::string>& paths) {
  return std::ranges::all_of(paths, [](const std::string& path) {
    return path != "-" && std::filesystem::is_regular_file(path);
  });
}

std::optional<std::string> difference_from_input(const ValidateRequest& request,
                                                 const CheckResult& result) {
  const RecordChecksum expected = expected_checksum(request, result.terminator);
  if (expected != result.checksum)
    return "records were lost, added or changed: expected " + summary(expected) + ", found " +
           summary(result.checksum);
  // That came from the same engine as the result did.
  if (!request.records.summarises() || !can_be_read_twice(request.inputs) ||
      !can_be_read_twice(request.files))
    return std::nullopt;
  const std::optional<std::string> column =
      check_summary(request.inputs, request.files, request.records);
  if (!column) return std::nullopt;
  return "the column " + in_quotes(*column) + " does not add up to what the input's rows do";
}

int run_validate(const Command& command, const Invocation& invocation) {
  const ValidateRequest request = parse_validate_request(command, invocation);
  const RecordOptions& records = request.records;
  const bool has_order = records.is_in_key_order();
  const CheckResult result = check_files(request.files, options_of_result(records), {},
                                         has_order ? Check::everything : Check::checksum_only);
  print(concat({"records: ", std::to_string(result.checksum.records()),
                "\nchecksum: ", result.checksum.hex(), "\n"}));
  if (has_order) {
    print(concat({"repeated keys: ", std::to_string(result.repeated_keys),
                  "\nout of order: ", std::to_string(result.disorders), "\n"}));
  }
  bool passed = !result.first_disorder;
  if (!passed) {
    const auto& [path, number, record] = *result.first_disorder;
    report(invocation.program, concat({input_name(path), ", record ", std::to_string(number),
                                       " is the first out of order: ", in_quotes(record)}));
  }
  if (!request.inputs.empty()) {
    const std::optional<std::string> difference = difference_from_input(request, result);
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
    return row.group != "Join" && row.group != "Modes" && row.group != "Files" &&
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
          "or --keep-order is not checked.\n\n"
          "The checksum is the sum of every record's CRC-32, terminator included, as the Sort "
          "Benchmark's valsort has it. It does not depend on the order.\n\n"
          "The exit status is 0 if all is well, 1 if the check fails, and 2 on any error.",
      .run = run_validate,
  };
}

}  // namespace spillway::cli
