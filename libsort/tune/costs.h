// What a workload costs this machine's processor. It is measured by running the real thing on a
// sample, on one thread, with a buffer that makes it spill and merge as the whole would.
#pragma once

#include "libsort/tune/forecast.h"

namespace spillway::tune {

// All are processor seconds.
struct Costs {
  double start = 0;

  // For all of the input.
  double collect = 0;         // But for its spills.
  double serial_collect = 0;  // The part of that which only one thread can do.

  // For each record that goes in.
  double spill = 0;
  double pass = 0;
  double last_merge = 0;    // From runs, with all that is done with its records.
  double held_merge = 0;    // The same from the buffer.
  double second_merge = 0;  // The last of a second sort.
  double reduce = 0;        // Fetching, merging and writing, in a job.

  void scale(double factor);
};

// One such run, and how much of the work it was.
struct SampleRun {
  Stats stats;
  double share = 1;  // Of the input.
  double ring_records = 0;
};
Costs costs_of(const SampleRun& run, const Profile& profile);

// Without inputs, random lines of the profile's size stand in for them.
Costs measure_costs(const Workload& workload, const Profile& profile, const Forecast& forecast);

}  // namespace spillway::tune
