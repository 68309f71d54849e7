#include "libsort/query/job_stages.h"

#include "libsort/query/compile.h"
#include "libsort/query/option_table.h"

namespace spillway {
namespace {

bool is_of_output(const FileOption& row) {
  return (row.group == "Files" || row.group == "Data sets") && row.option.name != "resume";
}

// Whether partitions and clusters may simply be the first keys, and leave the same rows in the same
// order within each.
bool can_arrange_at_once(const FileSortOptions& options) {
  const bool are_first_keys =
      options.cluster_by.empty() && options.per.empty() &&
      options.by.size() >= options.partition_by.size() &&
      std::equal(options.partition_by.begin(), options.partition_by.end(), options.by.begin());
  return result_option(options).empty() && !options.join && !options.diff && !options.limit &&
         options.keys.empty() &&
         (options.ordering.empty() || (!options.by.empty() && options.ordering == "r")) &&
         (are_first_keys || (!options.unique && !options.merge));
}

// Takes the output away from the last stage, and gives it to a new one that changes nothing.
FileSortOptions& add_stage(std::vector<FileSortOptions>& stages) {
  FileSortOptions next = stages.back();
  for (const FileOption& row : file_options()) {
    if (row.group != "Resources") row.reset_in(is_of_output(row) ? stages.back() : next);
  }
  next.jsonl = stages.back().jsonl;
  next.csv = !next.jsonl;
  next.zero_terminated = stages.back().zero_terminated;
  next.fsync |= stages.back().resume.has_value();
  next.detects_formats = false;
  return stages.emplace_back(std::move(next));
}

}  // namespace

std::vector<FileSortOptions> divide_job(const FileSortOptions& options, const JobFormats& job) {
  std::vector<FileSortOptions> stages = {options};
  stages[0].inputs = {};
  stages[0].jsonl |= job.reads(TableFormat::jsonl);
  stages[0].csv |= job.needs_tables ? !job.reads(TableFormat::other) : job.reads(TableFormat::csv);
  if (job.needs_tables) stages[0].jsonl = false;

  bool makes_rows =
      options.join || options.diff || options.count || options.by_count || summarises(options);
  if (summarises(options) && !options.by.empty()) {
    refuse_together(options.by_count || options.shuffle, "--by",
                    options.shuffle ? "--shuffle" : "--by-count",
                    "each of them sets the order of the result");
    FileSortOptions& ordering = add_stage(stages);
    std::swap(ordering.by, stages[0].by);
    std::swap(ordering.limit, stages[0].limit);
    ordering.ordering = options.ordering;
    makes_rows = false;
  }
  const bool arranges = !options.partition_by.empty() || !options.cluster_by.empty();
  if ((arranges && !can_arrange_at_once(stages.back())) ||
      (makes_rows && job.converts_to == TableFormat::parquet))
    add_stage(stages);
  return stages;
}

}  // namespace spillway
