#include "tools/sort/progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <utility>

#include "libsort/base/quantities.h"
#include "libsort/io/signals_held.h"
#include "tools/cli/console.h"

namespace spillway::cli {
namespace {

constexpr const char* kWipeLine = "\r\x1b[K";
constexpr double kNotableWaitSeconds = 1;

std::string clock_time(double seconds) {
  const auto whole = static_cast<long>(std::ceil(std::min(seconds, 1e9)));
  std::array<char, 48> text;
  if (whole < 3600) {
    std::snprintf(text.data(), text.size(), "%ld:%02ld", whole / 60, whole % 60);
  } else {
    std::snprintf(text.data(), text.size(), "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60,
                  whole % 60);
  }
  return text.data();
}

bool is_in_background() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

// A line that wrapped could not be redrawn.
std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string describe(const Progress& progress) {
  const auto done = static_cast<double>(progress.done_bytes);
  const auto total = static_cast<double>(std::max(progress.total_bytes, progress.done_bytes));
  const double rate = done / std::max(progress.seconds, 1e-6);
  const bool knows_total = progress.total_bytes > 0;
  std::string text = std::string(progress.phase) + ": ";
  text += knows_total ? std::to_string(static_cast<int>(100 * done / total)) + "%"
                      : format_bytes(progress.done_bytes);
  text += ", " + format_bytes(static_cast<std::uint64_t>(rate)) + "/s, " +
          format_bytes(progress.temp_bytes) + " temporary";
  if (knows_total && rate > 0) text += ", " + clock_time((total - done) / rate) + " left";
  return text;
}

ProgressLine::ProgressLine(std::string program, double delay_seconds, bool yields_to_output)
    : program_(std::move(program)),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      yields_to_output_(yields_to_output && on_terminal_),
      delay_seconds_(delay_seconds),
      next_seconds_(delay_seconds) {}

ProgressLine::~ProgressLine() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  ending_.notify_one();
  if (watcher_.joinable()) watcher_.join();
  wipe();
}

void ProgressLine::update(const Progress& progress) {
  const std::lock_guard lock(mutex_);
  latest_ = progress;
  if (yields_to_output_ && progress.phase == "output") return wipe();
  const bool is_new_phase = !shown_phase_.empty() && shown_phase_ != progress.phase;
  if (watch_.seconds() < next_seconds_ && !is_new_phase) return;
  next_seconds_ = watch_.seconds() + (on_terminal_ ? 0.2 : 1);
  if (on_terminal_ && is_in_background()) return;
  shown_phase_ = progress.phase;
  show(describe(progress));
}

void ProgressLine::note_wait(bool is_waiting) noexcept {
  const std::lock_guard lock(mutex_);
  waiting_since_ = is_waiting ? std::optional(watch_.seconds()) : std::nullopt;
  if (watcher_.joinable()) return;
  try {
    const SignalsHeld held;  // For the new thread, which must not take one during the commit.
    watcher_ = std::thread(&ProgressLine::watch_waits, this);
  } catch (const std::exception&) {
    waiting_since_.reset();  // No sort should fail for the sake of this line.
  }
}

void ProgressLine::watch_waits() {
  std::unique_lock lock(mutex_);
  while (!ending_.wait_for(lock, std::chrono::milliseconds(250), [&] { return is_ending_; })) {
    const double now = watch_.seconds();
    if (now < delay_seconds_ || now < waiting_since_.value_or(now) + kNotableWaitSeconds) continue;
    waiting_since_.reset();
    show_wait();
  }
}

void ProgressLine::show_wait() {
  if (yields_to_output_ && latest_.phase == "output") return;
  if (on_terminal_ && is_in_background()) return;
  if (latest_.done_bytes > 0) {
    show(std::string(latest_.phase) + ": " + format_bytes(latest_.done_bytes) +
         ", waiting for input");
  } else if (!std::exchange(has_announced_wait_, true)) {
    // The user may be typing the input, or a password for its writer, so this wipes nothing.
    report(program_, "waiting for input");
  }
}

void ProgressLine::show(const std::string& text) {
  if (!on_terminal_) return report(program_, text);
  const std::string line = (program_ + ": " + text).substr(0, terminal_columns() - 1);
  std::fputs((kWipeLine + line).c_str(), stderr);
  is_drawn_ = true;
}

void ProgressLine::wipe() {
  if (std::exchange(is_drawn_, false)) std::fputs(kWipeLine, stderr);
  shown_phase_ = {};
}

}  // namespace spillway::cli
