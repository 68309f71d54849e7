// What `spillway job` tells on its standard error.
#pragma once

#include <spillway/job.h>

namespace spillway::cli {

class JobReport {
 public:
  JobReport(std::string program, bool is_quiet);
  JobReport(const JobReport&) = delete;
  JobReport& operator=(const JobReport&) = delete;
  ~JobReport() { show(""); }

  // Only on a terminal, as one line that is rewritten.
  void progress(const mapreduce::JobProgress& progress);
  void warn(std::string_view text);
  void finish(const mapreduce::JobResult& result, double seconds);

 private:
  void show(const std::string& line);

  const std::string program_;
  const bool is_quiet_;
  const bool has_terminal_;
  std::string shown_;
};

}  // namespace spillway::cli
