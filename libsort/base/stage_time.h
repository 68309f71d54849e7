// Attributes processor time and waiting to the stages of a sort, so that a report can name the
// bottleneck. Like a phase's processor time, the totals are those of the whole process.
#pragma once

#include <spillway/stats.h>

#include <array>

namespace spillway {

enum class SortStage {
  input_file,
  input_pipe,
  input_codec,
  keys,
  sorting,
  merging,
  spill_codec,
  temp_files,
  output_codec,
  output_file,
  output_pipe,
};
constexpr std::array<std::string_view, 11> kStageNames = {
    "input file",  "input pipe",      "input codec",  "keys",        "sorting",    "merging",
    "spill codec", "temporary files", "output codec", "output file", "output pipe"};

// Stages are timed only while one of these lives, since reading a thread's clock is a system call.
class StageMeter {
 public:
  StageMeter();
  StageMeter(const StageMeter&) = delete;
  StageMeter& operator=(const StageMeter&) = delete;
  ~StageMeter();

  [[nodiscard]] static bool is_on();
  // The stages that have taken any time since its construction.
  [[nodiscard]] std::vector<StageStats> stages() const;

 private:
  std::vector<StageStats> start_;
};

// This thread is in `stage` while this lives, except while an inner one does.
class StageTime {
 public:
  explicit StageTime(SortStage stage);
  StageTime(const StageTime&) = delete;
  StageTime& operator=(const StageTime&) = delete;
  ~StageTime();

 private:
  const bool is_on_ = StageMeter::is_on();
  std::optional<SortStage> outer_;
};

}  // namespace spillway
