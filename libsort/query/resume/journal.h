// Makes the runs of a sort outlive it, and finds them again.
//
// Invariant: the manifest lists only runs that are durable, and nothing that it lists is freed. So
// a new run is synced, then its entry is appended and synced, and only then are the runs that it
// replaces freed. That happens on a thread of its own, which does nothing but wait for the disk.
//
// Under a journal only neighbours are merged, so the runs always cover the input from its start,
// in order. Giving up a damaged one is going back to where the one before it ends.
#pragma once

#include <future>

#include "libsort/engine/context.h"
#include "libsort/engine/spill/manifest.h"
#include "libsort/engine/spill/spill_store.h"
#include "libsort/io/signals_held.h"
#include "libsort/query/resume/directory.h"

namespace spillway {

// Use it from one thread at a time.
class Journal final : public RunLog {
 public:
  struct Restored {
    std::vector<std::vector<Segment>> runs;
    InputPosition end;
    std::optional<std::string> damage;  // Why some runs must be made again.
  };

  // Throws Error, and changes nothing, if the directory holds a sort with other facts.
  Journal(std::string directory, Facts facts);
  // Leaves nothing behind if there is nothing to go on from.
  ~Journal() override;

  // That of the runs that are there already.
  [[nodiscard]] std::optional<std::size_t> block_bytes() const;

  // Checks every byte of those runs, and has `temp` keep all later ones beside them. Call it once,
  // and before add(). `temp` must last until settle() has been called.
  Restored restore(SpillStore& store, Workspace& workspace);

  // Saves a run in the background, or throws the failure of the one before.
  void add(std::span<const Segment> segments, const std::optional<InputPosition>& end,
           std::vector<std::uint64_t> merged) override;
  // Waits for that. A failure no longer matters: the run is only not there to go on from.
  void settle() noexcept;

  // Settles, and holds this thread's signals until the journal is gone: once the output is in
  // place, an interrupt must not leave runs that say there is work to do.
  void begin_commit();
  // The target may be an input, which a crash from now on can leave sorted or half written. The
  // next attempt must then not advise to start over.
  void note_draft(const std::string& draft, const std::string& target);

  [[nodiscard]] bool has_runs() const { return has_runs_; }
  // The runs are of no more use, so the destructor removes everything.
  void give_up_runs() { has_runs_ = false; }

 private:
  void load(File manifest);
  [[nodiscard]] Error refusal(const std::string& difference) const;
  void save(const SavedRun& run, const std::vector<std::uint64_t>& merged);
  void append(const std::string& entry);

  std::optional<SignalsHeld> signals_held_;
  ResumeDirectory directory_;
  const Facts facts_;
  SpillStore* store_ = nullptr;
  Manifest found_;
  bool has_runs_ = false;
  File manifest_;
  std::uint64_t manifest_bytes_ = 0;
  RunList runs_;
  std::future<void> saving_;
};

}  // namespace spillway
