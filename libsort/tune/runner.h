// Runs a workload once, as a process of its own, and checks what it made.
#pragma once

#include <atomic>
#include <filesystem>

#include "libsort/tune/interruption.h"
#include "libsort/tune/workload.h"

namespace spillway::tune {

struct RunnerOptions {
  std::string program;
  std::vector<std::string> words;  // The workload's own options, but for -S.
  std::optional<std::string> memory;
  bool is_cold = false;
  bool records_timeline = false;
  const std::atomic<bool>* interrupt = nullptr;
};

// A private directory, removed with all that it holds.
class WorkDirectory {
 public:
  explicit WorkDirectory(const std::string& parent);
  WorkDirectory(const WorkDirectory&) = delete;
  WorkDirectory& operator=(const WorkDirectory&) = delete;
  ~WorkDirectory() { remove(); }

  void remove() const;

  [[nodiscard]] std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Runs the program with `words`, with its output in the file `output` of the directory. Throws
// Error with its last message, or Interrupted.
void run_program(const RunnerOptions& options, const WorkDirectory& directory,
                 std::vector<std::string> words, std::string_view output = "stdout");

class Runner {
 public:
  // Borrows the workload and the directory. Any of `combiners` may run at some point.
  Runner(const Workload& workload, const WorkDirectory& directory, RunnerOptions options,
         std::vector<std::string> combiners);

  // Returns its statistics, as JSON. Throws Error if it fails or its output is wrong, or
  // Interrupted. The first output is checked against the input as far as that can be, and the
  // others against it.
  std::string run(const Point& point);

 private:
  void prepare_cache() const;
  [[nodiscard]] std::vector<std::string> command(const Point& point) const;
  [[nodiscard]] std::string checked_digest(const Point& point, const std::string& stats) const;
  [[nodiscard]] std::string digest_of_sort() const;
  [[nodiscard]] std::string digest_of_map(const Point& point, const std::string& stats) const;
  [[nodiscard]] std::string digest_of_job() const;
  void check_against_input() const;

  const Workload& workload_;
  const WorkDirectory& directory_;
  const RunnerOptions options_;
  const std::vector<std::string> combiners_;
  const std::string output_ = directory_ / "result";
  std::optional<std::string> digest_;
};

}  // namespace spillway::tune
