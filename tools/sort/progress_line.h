// --progress: one line on standard error, redrawn on a terminal and repeated elsewhere.
#pragma once

#include <condition_variable>
#include <optional>
#include <string>
#include <thread>

#include "libsort/base/meter.h"

namespace spillway::cli {

// "collect: 41%, 650 MiB/s, 640 MiB temporary, 0:02 left"
std::string describe(const Progress& progress);

// Any thread may call it.
class ProgressLine {
 public:
  // Shows nothing for the first `delay_seconds`. If `yields_to_output`, it leaves a terminal once
  // the output begins, since that may be on its way to the same screen.
  ProgressLine(std::string program, double delay_seconds, bool yields_to_output);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void update(const Progress& progress);
  // Marks the start and the end of a wait for input. One that lasts a second is shown.
  void note_wait(bool is_waiting) noexcept;

 private:
  void watch_waits();
  void show_wait();
  void show(const std::string& text);
  void wipe();

  const std::string program_;
  const bool on_terminal_;
  const bool yields_to_output_;
  const Stopwatch watch_;
  const double delay_seconds_;

  std::mutex mutex_;  // Guards the rest.
  double next_seconds_;
  Progress latest_;
  std::string_view shown_phase_;
  bool is_drawn_ = false;
  bool has_announced_wait_ = false;
  std::optional<double> waiting_since_;  // Until that wait has ended or has been shown.
  bool is_ending_ = false;
  std::condition_variable ending_;
  std::thread watcher_;  // Starts at the first wait, so a sort of files has none.
};

}  // namespace spillway::cli
