// What the stages of one sort share: its plan, its threads, its I/O and its temporary files.
#pragma once

#include "libsort/base/meter.h"
#include "libsort/base/team.h"
#include "libsort/merge/sorted_input.h"
#include "libsort/sort/plan.h"
#include "libsort/spill/program_codec.h"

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
  // For a thread that is no member.
  Workspace make_workspace();

  // When all work is done: ends the threads, and closes the queues and the temporary files.
  void release();

  const Plan plan;
  const Host host;
  Meter meter;
  TempSpace temp;
  Team team;
  Journal* journal = nullptr;  // Borrowed. Null unless the sort can be resumed.

 private:
  std::unique_ptr<Io> own_io_;
  Io* io_;
  std::optional<CompressProgram> program_;
  std::vector<Workspace> workspaces_;
};

}  // namespace spillway
