// The driver's side of one sort of files, on the nodes of a job.
//
//   splits ─► maps ─► exported runs ─► reduces ─► files
//               └── samples ─► ranges ───┘   └──► exported in another order ─► reduces ─► files
//
// The ranges are chosen once all maps have ended, so they come from a sample of every input,
// however that is ordered or compressed, and of the records that are left after combining.
#pragma once

#include "libsort/mapreduce/job/stage.h"
#include "libsort/mapreduce/sort/layout.h"
#include "libsort/mapreduce/sort/orders.h"

namespace spillway::mapreduce {

// What the steps of one sort share.
struct SortJob {
  const Driver& driver;
  InputVersions& versions;  // The driver's.
  const SortRequest& first;
  SortPlan plan;
  std::string directory;  // Which all nodes can read.
  std::function<void(const Progress&)> on_progress;
  OutputFiles& output;
  std::optional<std::size_t> stated_ranges;
  ByKind<std::size_t> tasks;  // So far.
};

class SortStep {
 public:
  struct Result {
    std::vector<WrittenFile> files;  // In order.
    std::uint64_t records = 0;
  };

  // Binds the inputs, and so throws what the sort on one machine would.
  explicit SortStep(SortRequest request);

  [[nodiscard]] const SortRequest& request() const { return request_; }
  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }
  [[nodiscard]] std::uint64_t input_bytes() const { return splitter_.total_bytes(); }

  // Throws Error, also if it is cancelled.
  Result run(SortJob& job);
  // After that, if the request has a next one.
  [[nodiscard]] SortRequest next_request(const Result& result) const;

 private:
  struct Stage;
  struct Unsound {};  // The splits have to be cut anew.

  [[nodiscard]] std::vector<Answer> map_and_reduce(SortJob& job, RangeCounts& counts);
  [[nodiscard]] std::vector<Answer> run_stage(SortJob& job, Stage& stage);
  void publish_plan(SortJob& job);
  [[nodiscard]] std::vector<Answer> take_in(std::vector<Answer> maps);
  [[nodiscard]] ReduceOrder order_for(const Stage& stage, std::size_t range) const;
  [[nodiscard]] std::string footer() const;
  [[nodiscard]] Result result_of(std::vector<Answer> answers) const;
  void warn(const std::string& text);

  const SortRequest request_;
  const std::vector<InputFile> files_;
  FileSort sort_;
  const Binding binding_;
  Splitter splitter_;
  std::size_t block_bytes_ = 0;
  std::size_t last_range_ = 0;  // Of those that have keys, in the last stage.
  std::set<std::string> warnings_;
};

}  // namespace spillway::mapreduce
