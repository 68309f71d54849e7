#include "tools/spread.h"

#include "libsort/mapreduce/sort/sort_tasks.h"
#include "libsort/mapreduce/sort/spread_sort.h"
#include "tools/interruptions.h"
#include "tools/program.h"

namespace spillway::cli {

mapreduce::JobResult spread_sort(const FileSortOptions& options, const mapreduce::JobConf& conf) {
  mapreduce::SpreadSort sort(options, conf);
  try {
    return sort.run(catch_interruptions());
  } catch (const Error&) {
    pass_on_interruption();
    throw;
  }
}

std::optional<int> run_for_job(std::span<char* const> argv, const Parts& parts) {
  const std::string_view role = argv.size() == 2 ? argv[1] : "";
  if (role != "--agent" && role != "--worker") return std::nullopt;
  enable_optional_codecs();
  if (role == "--agent") return mapreduce::run_agent();
  prepare_heap(parts.parquet != nullptr);
  mapreduce::SortTasks tasks(parts.parsers, parts.parquet);
  return mapreduce::run_worker(tasks);
}

}  // namespace spillway::cli
