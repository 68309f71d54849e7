// Records what each thread does and how full the ring is, for reports and traces. Its memory has a
// bound, however long the sort.
#pragma once

#include <spillway/stats.h>

#include <chrono>
#include <mutex>

namespace spillway {

// Thread-safe. It does nothing until it is switched on.
class TimelineRecorder {
 public:
  void switch_on(double threshold);
  [[nodiscard]] bool is_on() const { return is_on_; }

  // Ends what the member was doing, and returns that. Both are literals; empty is idle.
  std::string_view switch_to(unsigned member, std::string_view activity);
  void note_fill(double filling, double used);
  void note_blocked(double seconds);

  [[nodiscard]] Timeline timeline() const;

 private:
  struct Track {
    std::string_view activity;
    double since_seconds = 0;
    std::optional<std::size_t> last_span;
  };

  [[nodiscard]] double now() const;
  void add_span(Track& track, unsigned member, double end_seconds);

  bool is_on_ = false;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  mutable std::mutex mutex_;
  Timeline timeline_;
  std::vector<Track> tracks_;
  double fill_step_seconds_ = 0;
};

// What a member does while this lives. Afterwards it goes back to what it did before.
class Activity {
 public:
  Activity(TimelineRecorder& recorder, unsigned member, std::string_view name)
      : recorder_(recorder), member_(member), before_(recorder.switch_to(member, name)) {}
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity() { recorder_.switch_to(member_, before_); }

 private:
  TimelineRecorder& recorder_;
  const unsigned member_;
  const std::string_view before_;
};

}  // namespace spillway
