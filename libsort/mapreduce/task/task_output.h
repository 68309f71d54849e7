// A task's result in the job's output format, compressed as the job says.
#pragma once

#include "libsort/io/buffered_sink.h"
#include "libsort/io/file_sink.h"
#include "libsort/mapreduce/task/task_scope.h"

namespace spillway::mapreduce {

// What Hadoop adds to the name of such a file: ".gz", or nothing.
std::string output_extension(const JobConf& conf);

// Destroying it before commit() leaves the target as it was.
class TaskOutput final : public Output {
 public:
  // `role` names the user code that emits into it.
  TaskOutput(TaskScope& scope, IoQueue& queue, const std::string& path, DataTypes types,
             const char* role);

  void emit(std::string_view key, std::string_view value) override;
  // Adds the bytes to the counters, and returns the number of records.
  std::uint64_t commit();

 private:
  Reporter& reporter_;
  const DataTypes types_;
  const char* const role_;
  FileSink file_;
  std::optional<EncodingSink> encoded_;
  std::unique_ptr<OutputFormat> format_;
  std::uint64_t records_ = 0;
};

}  // namespace spillway::mapreduce
