#include "libsort/query/job_formats.h"

#include "libsort/base/errors.h"
#include "libsort/io/directories.h"
#include "libsort/io/file_stamp.h"
#include "libsort/io/output_names.h"
#include "libsort/query/compile.h"
#include "libsort/query/inputs/input_survey.h"

namespace spillway {
namespace {

using enum TableFormat;

TableFormat text_format_by_name(const InputList& list) {
  const TableFormat format = format_by_name(list.paths[0]);
  return format == tsv ? csv : format == parquet ? other : format;
}

TableFormat named_output_format(const FileSortOptions& options) {
  if (options.output_format) {
    const auto* const found =
        std::find(kTableFormatNames.begin() + 1, kTableFormatNames.end(), *options.output_format);
    if (found != kTableFormatNames.end())
      return static_cast<TableFormat>(found - kTableFormatNames.begin());
    throw UsageError("unknown output format " + in_quotes(*options.output_format) +
                     "; it takes parquet, csv, tsv or jsonl");
  }
  const TableFormat format =
      options.output && options.detects_formats ? format_by_name(*options.output) : other;
  // A file that is sorted in place keeps its format, whatever its name.
  return format != other && stamp_if_input(options.output, options.inputs) ? other : format;
}

bool names_columns(const FileSortOptions& options) {
  return !options.by.empty() || !options.per.empty() || summarises(options) ||
         !options.partition_by.empty() || !options.cluster_by.empty();
}

void settle_inputs(const FileSortOptions& options, TableFormat named_output, JobFormats& job) {
  const bool may_be_parquet =
      options.detects_formats && !options.input_codec && options.record_size == 0;
  for (InputList& list : job.inputs) {
    // In a directory, a stray file that comes first is the one to blame.
    const auto named =
        std::find_if(list.paths.begin(), list.paths.begin() + std::ssize(list.operand_sizes),
                     [](const std::string& path) { return format_by_name(path) == parquet; });
    const std::size_t first = named - list.paths.begin();
    if (list.format == other && may_be_parquet &&
        is_parquet_file(list.paths[first < list.operand_sizes.size() ? first : 0]))
      list.format = parquet;
  }
  const TableFormat flagged = options.csv ? csv : options.jsonl ? jsonl : other;
  const TableFormat first = text_format_by_name(job.inputs.front());
  const TableFormat last = text_format_by_name(job.inputs.back());
  const bool is_mixed = first != last && first != other && last != other && !options.by.empty();
  const bool needs_table = job.reads(parquet) || options.diff;
  const bool has_own_framing = options.preset || options.record_start || options.record_size != 0;
  for (InputList& list : job.inputs) {
    if (list.format != other) continue;
    const bool is_data_set =
        !list.operand_sizes.empty() || !options.partition_by.empty() || !options.cluster_by.empty();
    const TableFormat own = text_format_by_name(list);
    const bool names_other_text =
        named_output != other && own != other && (own == jsonl) != (named_output == jsonl);
    const bool goes_by_name = needs_table || named_output == parquet || options.output_format ||
                              names_other_text || (is_data_set && names_columns(options));
    if (is_mixed || (flagged == other && goes_by_name && !has_own_framing)) list.format = own;
    if (list.format == other) list.format = flagged == other && needs_table ? csv : flagged;
  }
}

// Nothing where the result stays in the form of its input.
std::optional<TableFormat> conversion(const FileSortOptions& options, TableFormat named,
                                      const JobFormats& job) {
  const TableFormat own = job.inputs[0].format;
  if (own == parquet && named == other) {
    const bool is_new_table =
        options.join || options.diff || options.count || options.by_count || summarises(options);
    return is_new_table && !options.output ? csv : parquet;
  }
  if (own == jsonl && (named == other || named == jsonl))
    return options.diff || job.inputs.back().format != jsonl ? std::optional(jsonl) : std::nullopt;
  const bool converts = own == parquet || own == jsonl || named == parquet ||
                        options.output_format || (own == csv && named == jsonl);
  return converts ? std::optional(named) : std::nullopt;
}

bool writes_data_set(const FileSortOptions& options, const JobFormats& job) {
  if (!options.partition_by.empty()) {
    if (!options.output)
      throw UsageError("--partition-by needs a directory to write to, as in -o sales/");
    refuse_together(options.shards.has_value(), "--partition-by", "--shards",
                    "partitions differ in size; give --shard-size");
    return true;
  }
  const bool has_rows = job.converts_to || job.inputs[0].format != other ||
                        !job.inputs[0].operand_sizes.empty() || options.shards ||
                        options.shard_size;
  return options.output && options.detects_formats && has_rows &&
         (options.output->ends_with('/') || is_directory(*options.output));
}

}  // namespace

JobFormats settle_formats(const FileSortOptions& options) {
  const bool has_sides = options.join || options.diff;
  if (has_sides && options.inputs.size() != 2)
    throw UsageError(options.diff ? "a diff takes two inputs" : "a join takes two inputs");
  if (options.inputs.empty())
    throw UsageError("there is no input; name a file, or - for the standard input");
  const std::span<const std::string> operands = options.inputs;
  std::vector<InputList> inputs;
  inputs.push_back(list_inputs(has_sides ? operands.first(1) : operands, options.detects_formats));
  if (has_sides) inputs.push_back(list_inputs(operands.last(1), options.detects_formats));
  for (InputList& list : inputs) list.is_side = has_sides;
  return settle_formats(options, std::move(inputs));
}

JobFormats settle_formats(const FileSortOptions& options, std::vector<InputList> inputs) {
  JobFormats job{std::move(inputs)};
  const TableFormat named = named_output_format(options);
  settle_inputs(options, named, job);
  job.converts_to = conversion(options, named, job);
  job.needs_tables = job.converts_to || job.inputs.front().format != job.inputs.back().format;
  if (job.converts_to && job.reads(other) && (!names_columns(options) || options.record_start)) {
    throw UsageError("only a table can be converted to " +
                     std::string(kTableFormatNames[static_cast<int>(*job.converts_to)]) +
                     "; add --csv or --jsonl");
  }
  if (writes_data_set(options, job)) {
    const std::string_view own = format_extension(job.inputs[0].paths[0]);
    const TableFormat format = job.converts_to.value_or(job.inputs[0].format);
    job.data_set_extension = job.converts_to || own.empty()
                                 ? "." + std::string(kTableFormatNames[static_cast<int>(format)])
                                 : std::string(own);
  }
  return job;
}

}  // namespace spillway
