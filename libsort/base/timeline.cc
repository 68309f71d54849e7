#include "libsort/base/timeline.h"

#include <utility>

namespace spillway {
namespace {

constexpr std::size_t kMostSpans = 20'000;
constexpr std::size_t kMostFills = 2'000;
// What is shorter than this share of the time so far is too thin to be drawn.
constexpr double kResolution = 0.001;

}  // namespace

void TimelineRecorder::switch_on(double threshold) {
  is_on_ = true;
  timeline_.threshold = threshold;
  timeline_.spans.reserve(kMostSpans);  // So that no destructor allocates.
}

double TimelineRecorder::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::string_view TimelineRecorder::switch_to(unsigned member, std::string_view activity) {
  if (!is_on_) return {};
  const std::lock_guard lock(mutex_);
  if (member >= tracks_.size()) tracks_.resize(member + 1);
  Track& track = tracks_[member];
  if (track.activity == activity) return activity;
  const double seconds = now();
  if (!track.activity.empty()) add_span(track, member, seconds);
  track.since_seconds = seconds;
  return std::exchange(track.activity, activity);
}

// A thin span joins the one before it, and so does a span of the same activity after a thin gap.
void TimelineRecorder::add_span(Track& track, unsigned member, double end_seconds) {
  std::vector<Timeline::Span>& spans = timeline_.spans;
  const double thin = end_seconds * kResolution;
  if (track.last_span) {
    Timeline::Span& last = spans[*track.last_span];
    const bool follows = track.since_seconds - last.end_seconds < thin;
    if (follows && last.activity == track.activity) {
      last.end_seconds = end_seconds;
      return;
    }
    if (end_seconds - last.end_seconds < thin) return;
  }
  if (spans.size() == kMostSpans) return;
  track.last_span = spans.size();
  spans.push_back({std::string(track.activity), member, track.since_seconds, end_seconds});
}

void TimelineRecorder::note_fill(double filling, double used) {
  const std::lock_guard lock(mutex_);
  std::vector<Timeline::Fill>& fills = timeline_.fills;
  const double seconds = now();
  if (fills.size() >= 2 && seconds - fills[fills.size() - 2].seconds < fill_step_seconds_) {
    fills.pop_back();
  }
  fills.push_back({seconds, filling, used});
  if (fills.size() < kMostFills) return;
  for (std::size_t i = 0; i < kMostFills / 2; ++i) fills[i] = fills[2 * i + 1];
  fills.resize(kMostFills / 2);
  fill_step_seconds_ = 2 * seconds / kMostFills;
}

void TimelineRecorder::note_blocked(double seconds) {
  if (!is_on_) return;
  const std::lock_guard lock(mutex_);
  const double end_seconds = now();
  if (timeline_.blocked.size() == kMostSpans) return;
  timeline_.blocked.push_back({"blocked", 0, end_seconds - seconds, end_seconds});
}

Timeline TimelineRecorder::timeline() const {
  const std::lock_guard lock(mutex_);
  return timeline_;
}

}  // namespace spillway
