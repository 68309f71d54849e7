#include <gtest/gtest.h>

#include "libsort/query/compile.h"
#include "libsort/query/file_sort.h"
#include "libsort/tune/experiment.h"
#include "tests/support/shell.h"

namespace spillway::test {
namespace {

// Every change seems to gain, so the search wants to combine them all.
TEST(Search, CombinesOnlyWhatFitsInItsMemory) {
  const Scratch scratch;
  ASSERT_EQ(scratch.run("spillway gen --kind random --bytes 70MB -o in").status, 0);
  const FileSortOptions options{.inputs = {scratch.path("in")}, .limits_process = true};
  const tune::Workload workload{.inputs = options.inputs, .sort = compile_request(options)};
  const auto pretend_to_run = [&](const tune::Point& point) {
    const SortRequest request = workload.at(point).sort;
    plan_sort(request, survey(request));  // Throws what the sort would.
    const bool is_large = request.settings.buffer_bytes > *request.settings.memory_bytes / 2;
    return tune::RunRecord{.seconds = is_large ? 1.0 : point.size() > 1 ? 2.0 : 3.0};
  };
  for (std::uint64_t mebibytes = 32; mebibytes <= 64; mebibytes += 4) {
    tune::Results results;
    tune::Experiment(workload, results, 1, pretend_to_run, [](const tune::Trial&) {
    }).search({.seconds = 3600, .memory_bytes = mebibytes * kMiB});
    for (const tune::Trial& trial : results.trials)
      EXPECT_EQ(trial.failure, "") << tune::describe(trial.point);
    EXPECT_GT(results.trials.back().point.size(), 2U);
  }
}

}  // namespace
}  // namespace spillway::test
