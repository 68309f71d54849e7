// What the stages of one sort share: its plan, its threads, its I/O and its spill store.
#pragma once

#include "libsort/base/meter.h"
#include "libsort/base/team.h"
#include "libsort/sort/plan.h"
#include "libsort/spill/spill_store.h"

namespace spillway {

class Journal;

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
  Journal* journal = nullptr;  // Borrowed. Null unless the sort can be resumed.

 private:
  std::unique_ptr<Io> own_io_;
  Io* io_;
  std::vector<std::optional<Workspace>> workspaces_;
};

}  // namespace spillway
