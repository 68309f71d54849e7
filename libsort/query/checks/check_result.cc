#include "libsort/query/checks/check_result.h"

#include <filesystem>

#include "libsort/base/errors.h"
#include "libsort/query/checks/check_cells.h"
#include "libsort/query/checks/check_summary.h"
#include "libsort/query/compile.h"
#include "libsort/query/inputs/input_view.h"
#include "libsort/query/option_table.h"

namespace spillway {
namespace {

using enum TableFormat;

// Counts and sums have other columns than the input, and so no keys to check.
void forget_computed_columns(FileSortOptions& options) {
  if (!options.count && !options.by_count && !summarises(options)) return;
  bool is_table = options.csv;
  bool has_names = options.csv;
  for (auto* const columns :
       {&options.per, &options.by, &options.sums, &options.mins, &options.maxes, &options.means}) {
    for (const std::string& column : std::exchange(*columns, {})) {
      is_table = true;
      has_names |= !parse_column(column).is_numbered();
    }
  }
  if (is_table && !options.jsonl)
    options.header = std::min<std::size_t>(options.header.value_or(has_names ? 1 : 0), 1);
  if (options.record_size == 0) options.footer = 0;
  options.count = options.by_count = false;
  options.decimal_mark.reset();
  options.date_format.reset();
  options.first_month.reset();
  options.columns.clear();
}

std::string summary(const RecordChecksum& checksum) {
  return std::to_string(checksum.records()) + " records with checksum " + checksum.hex();
}

bool can_be_read_twice(const std::vector<std::string>& paths) {
  return std::ranges::all_of(paths, [](const std::string& path) {
    return path != "-" && std::filesystem::is_regular_file(path);
  });
}

}  // namespace

ResultCheck::ResultCheck(FileSortOptions options, const std::vector<std::string>& results)
    : is_partitioned_(!options.partition_by.empty()),
      is_clustered_(!options.cluster_by.empty()),
      options_(std::move(options)),
      results_(list_inputs(results, options_.detects_formats)) {
  options_.partition_by = options_.cluster_by = {};
  options_.row_group_size.reset();
  options_.merge = false;
  if (options_.shuffle && !options_.seed && options_.limit && !options_.inputs.empty())
    throw UsageError("which records --shuffle --limit kept cannot be known without its --seed");

  // The job is taken to have written the format that the results have.
  const TableFormat named =
      is_parquet_file(results_.paths[0]) && options_.detects_formats && !options_.input_codec
          ? parquet
          : format_by_name(results_.paths[0]);
  const std::optional<JobFormats> job =
      options_.inputs.empty() ? std::nullopt : std::optional(settle_formats(options_));
  const bool reads_parquet = job && job->reads(parquet);
  const TableFormat own = options_.csv     ? csv
                          : options_.jsonl ? jsonl
                          : job            ? format_by_name(job->inputs[0].paths[0])
                                           : other;
  const bool is_other_text = own != other && (own == jsonl) != (named == jsonl);
  const bool is_converted = named == parquet ? is_parquet_file(results_.paths[0])
                                             : named != other && (reads_parquet || is_other_text);
  if (is_converted && !options_.output_format)
    options_.output_format = kTableFormatNames[static_cast<int>(named)];

  if (!options_.inputs.empty()) check_parts(options_, settle_formats(options_));

  reading_ = options_;
  forget_computed_columns(reading_);
  reading_.output_format.reset();
  if (!options_.output_format) return;
  for (const FileOption& row : file_options()) {
    if (!row.has(FileOption::for_parquet) && !row.has(FileOption::is_alias)) row.reset_in(reading_);
  }
  reading_.date_format = options_.output_format != "parquet" && !reading_.by.empty()
                             ? options_.date_format
                             : std::nullopt;
  reading_.jsonl = options_.output_format == "jsonl";
  reading_.csv = !reading_.jsonl && options_.output_format != "parquet";
}

bool ResultCheck::has_order() const {
  const bool has_keys = !options_.by.empty() || !options_.per.empty() || !options_.keys.empty() ||
                        !options_.ordering.empty();
  return result_option(options_).empty() && !is_clustered_ && !lacks_keys_ &&
         (has_keys || !is_partitioned_);
}

CheckResult ResultCheck::check(const InputList& files, Check what) const {
  const SortRequest request = compile_request(reading_, settle_formats(reading_, {files}));
  return check_files(request.inputs, request.records, request.settings, what);
}

const CheckResult& ResultCheck::read() {
  // Text has no types of its own. Its keys go by those of the inputs that it was converted from.
  if (options_.output_format && !options_.inputs.empty() && has_order()) {
    const SortRequest job = compile_request(options_);
    const std::shared_ptr<const InputView>& view = job.records.views[0];
    lacks_keys_ =
        view && view->table && std::ranges::any_of(view->table->types, &ColumnType::is_hidden);
    if (lacks_keys_) {
      reading_.by = reading_.per = {};
    } else if (view && view->table && view->table->is_typed() &&
               options_.output_format != "parquet") {
      for (std::size_t field = 0; field < view->table->types.size(); ++field) {
        const ColumnType& type = view->table->types[field];
        const std::string name = view->table->name_at(field);
        if (type.has_values())
          reading_.columns.push_back(name + ":" +
                                     std::string(ColumnSpec{.type = type.type}.type_name()));
        if (type.goes_by_bytes) reading_.locale = "C";
        if (options_.by.empty() && options_.per.empty()) reading_.by.push_back(name);
      }
      reading_.output_format = reading_.jsonl ? std::nullopt : std::optional<std::string>("csv");
    }
  }
  return result_ = check(results_, !has_order()      ? Check::checksum_only
                                   : is_partitioned_ ? Check::each_directory
                                                     : Check::everything);
}

// What is expected, and what is found.
std::pair<RecordChecksum, RecordChecksum> ResultCheck::checksums(const SortRequest& job) const {
  const RecordOptions& records = job.records;
  if (!records.converts_to && !job.next) {
    if (records.keeps_all())
      return {check_files(job.inputs, records, job.settings, Check::checksum_only).checksum,
              result_.checksum};
    RecordChecksum checksum;
    sort_request(job, [&](std::string_view record) { checksum.add(record, result_.terminator); });
    return {checksum, result_.checksum};
  }

  JobFormats formats = settle_formats(options_);
  InputList expected = formats.inputs[0];
  FileSortOptions comparing = options_;
  File saved;
  if (!records.keeps_all()) {
    saved = create_temp_file(job.temp_directory());
    FileSortOptions again = options_;
    again.output = path_of_open(saved);
    sort_request(compile_request(again, formats));
    expected = {.paths = {*again.output}};
    if (!records.converts_to)
      return {check(expected, Check::checksum_only).checksum, result_.checksum};
    comparing = reading_;
    comparing.header.reset();
  }
  InputList found = results_;
  found.format = records.converts_to == tsv ? csv : records.converts_to.value_or(other);
  if (!records.keeps_all()) expected.format = found.format;
  const auto [first, second] = checksum_cells(std::move(expected), std::move(found), comparing);
  return {first, second};
}

std::optional<std::string> ResultCheck::difference_from_inputs() const {
  const SortRequest job = compile_request(options_);
  const auto [expected, found] = checksums(job);
  if (expected != found)
    return "records were lost, added or changed: expected " + summary(expected) + ", found " +
           summary(found);
  // That came from the same engine as the result did.
  const bool is_whole_summary =
      job.records.summarises() && !options_.limit && !job.records.converts_to;
  if (!is_whole_summary || !can_be_read_twice(job.inputs) || !can_be_read_twice(results_.paths))
    return std::nullopt;
  const std::optional<std::string> column = check_summary(job.inputs, results_.paths, job.records);
  if (!column) return std::nullopt;
  return "the column " + in_quotes(*column) + " does not add up to what the input's rows do";
}

}  // namespace spillway
