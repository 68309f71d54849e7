// What the stages of one sort share: its plan, its threads, its I/O and its spill store.
#pragma once

#include "libsort/base/meter.h"
#include "libsort/base/team.h"
#include "libsort/engine/plan.h"
#include "libsort/engine/spill/run_format.h"
#include "libsort/engine/spill/spill_store.h"
#include "libsort/records/input_position.h"

namespace spillway {

// Where a sort that can be resumed saves its runs.
class RunLog {
 public:
  virtual ~RunLog() = default;

  // Runs are numbered from 0, in the order that they are restored and added. With an `end`, the
  // runs so far hold all of the input before that.
  virtual void add(std::span<const Segment> segments, const std::optional<InputPosition>& end,
                   std::vector<std::uint64_t> merged) = 0;
};

struct Hooks {
  Host host;
  std::optional<std::string> compress_program;
  std::function<void(const std::string&)> warn;
  ProgressObserver progress;
};

class Context {
 public:
  Context(Plan its_plan, const Hooks& hooks);

  [[nodiscard]] Io& io() const { return *io_; }
  // Only that member may use it.
  Workspace& workspace(unsigned member);

  // When all work is done: ends the threads, and closes the queues and the temporary files.
  void release();

  const Plan plan;
  const Host host;
  Meter meter;
  std::optional<CompressProgram> program;
  SpillStore store;
  Team team;
  std::atomic<std::uint64_t> slices_written = 0;
  RunLog* run_log = nullptr;  // Borrowed. Null unless the sort can be resumed.

 private:
  std::unique_ptr<Io> own_io_;
  Io* io_;
  std::vector<std::optional<Workspace>> workspaces_;
};

}  // namespace spillway
