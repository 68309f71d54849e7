// A run as tracks of bars over time. The page draws them, and a trace lists them.
#pragma once

#include "libsort/tune/run_record.h"

namespace spillway::tune {

struct Bar {
  std::string kind;  // Gives it its colour.
  std::string label;
  double start_seconds = 0;
  double end_seconds = 0;
};

// Its bars do not overlap.
struct Track {
  std::string name;
  std::vector<Bar> bars;
};

// The phases, and then each thread.
std::vector<Track> tracks_of(const Stats& stats);
// Of a job, the phases and then its attempts, in as few tracks as hold them.
std::vector<Track> tracks_of(const RunRecord& record);

// Chrome's trace events, which Perfetto opens.
std::string trace_json(const RunRecord& record);

}  // namespace spillway::tune
