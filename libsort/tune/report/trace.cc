#include "libsort/tune/report/trace.h"

#include <algorithm>

namespace spillway::tune {
namespace {

void add_attempts(std::vector<RunRecord::Attempt> attempts, std::string_view mark,
                  const std::string& kind, std::vector<Track>& tracks) {
  std::sort(attempts.begin(), attempts.end(),
            [](auto& a, auto& b) { return a.start_seconds < b.start_seconds; });
  std::vector<Track> own;
  for (const RunRecord::Attempt& attempt : attempts) {
    const std::size_t at = attempt.id.find(mark);
    if (at == std::string::npos) continue;
    auto track = std::find_if(own.begin(), own.end(), [&](const Track& it) {
      return it.bars.back().end_seconds <= attempt.start_seconds;
    });
    if (track == own.end())
      track =
          own.insert(own.end(), {kind.substr(0, 1) + " slot " + std::to_string(own.size() + 1)});
    track->bars.push_back({attempt.outcome == "succeeded" ? kind : attempt.outcome,
                           attempt.id.substr(at + 1) + " on " + attempt.node, attempt.start_seconds,
                           attempt.end_seconds});
  }
  tracks.insert(tracks.end(), own.begin(), own.end());
}

}  // namespace

std::vector<Track> tracks_of(const Stats& stats) {
  std::vector<Track> tracks = {{"phase"}};
  double seconds = 0;
  for (const PhaseStats& phase : stats.phases) {
    tracks[0].bars.push_back({phase.name, phase.name, seconds, seconds + phase.seconds});
    seconds += phase.seconds;
  }
  for (const Timeline::Span& span : stats.timeline.spans) {
    while (tracks.size() < span.thread + 2)
      tracks.push_back({"thread " + std::to_string(tracks.size())});
    tracks[span.thread + 1].bars.push_back(
        {span.activity, span.activity, span.start_seconds, span.end_seconds});
  }
  if (!stats.timeline.blocked.empty()) tracks.push_back({"blocked"});
  for (const Timeline::Span& span : stats.timeline.blocked) {
    tracks.back().bars.push_back(
        {"blocked", "the buffer is full", span.start_seconds, span.end_seconds});
  }
  return tracks;
}

std::vector<Track> tracks_of(const RunRecord& record) {
  std::vector<Track> tracks = tracks_of(record.stats);
  add_attempts(record.attempts, "_m_", "map", tracks);
  add_attempts(record.attempts, "_r_", "reduce", tracks);
  return tracks;
}

}  // namespace spillway::tune
