// Writes the last merge as a run that other processes can take ranges of.
#pragma once

#include "libsort/engine/engine.h"
#include "libsort/engine/key_sampler.h"

namespace spillway {

struct RunExport {
  std::string directory;  // It exists, and is empty.
  bool sync = false;      // For another machine that reads it through the file system.
  std::size_t samples = 0;
  std::uint64_t seed = 0;
};

struct ExportedRun {
  Extent extent;
  std::uint64_t stored_bytes = 0;
  std::vector<KeySample> samples;
};

// Member 0 only. The engine has been finished.
ExportedRun export_run(Context& context, Engine& engine, const RunExport& how);

}  // namespace spillway
