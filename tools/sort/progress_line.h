// --progress: one line on standard error, redrawn on a terminal and repeated elsewhere.
#pragma once

#include <string>

#include "libsort/base/meter.h"

namespace spillway::cli {

// "collect: 41%, 650 MiB/s, 640 MiB temporary, 0:02 left"
std::string describe(const Progress& progress);

class ProgressLine {
 public:
  // Shows nothing for the first `delay_seconds`. If `yields_to_output`, it leaves a terminal once
  // the output begins, since that may be on its way to the same screen.
  ProgressLine(std::string program, double delay_seconds, bool yields_to_output);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { wipe(); }

  void update(const Progress& progress);

 private:
  void wipe();

  const std::string program_;
  const bool on_terminal_;
  const bool yields_to_output_;
  const Stopwatch watch_;
  double next_seconds_;
  std::string_view shown_phase_;
};

}  // namespace spillway::cli
