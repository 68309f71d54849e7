// Checks the result of a job: is it in order, and has it the rows that the job's inputs should
// give?
#pragma once

#include <spillway/sort_files.h>
#include "libsort/query/checks/check_files.h"
#include "libsort/query/inputs/input_list.h"
#include "libsort/query/sort_request.h"

namespace spillway {

class ResultCheck {
 public:
  // `options` are the job's, but their inputs may be left out. `results` are files or directories.
  ResultCheck(FileSortOptions options, const std::vector<std::string>& results);

  // That of counts, of sums, of a curve and of a shuffle is not checked.
  [[nodiscard]] bool has_order() const;
  // Reads the results. Call it first.
  const CheckResult& read();
  // Reads the inputs, and sorts them if the job drops or adds up rows. Nothing if all is well.
  [[nodiscard]] std::optional<std::string> difference_from_inputs() const;

 private:
  [[nodiscard]] CheckResult check(const InputList& files, Check what) const;
  [[nodiscard]] std::pair<RecordChecksum, RecordChecksum> checksums(const SortRequest& job) const;

  const bool is_partitioned_;
  const bool is_clustered_;
  FileSortOptions options_;  // Without what only arranges the rows.
  InputList results_;
  FileSortOptions reading_;  // How the results are read.
  bool lacks_keys_ = false;  // They are paths into JSON, which the results have as whole members.
  CheckResult result_;
};

}  // namespace spillway
