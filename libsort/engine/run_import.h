// Gives an engine one range of keys from each of several exported runs.
//
// Only the blocks at the edges of a range are decoded and written anew. The others are read where
// they lie if that is on this machine, and are otherwise copied as they are.
#pragma once

#include "libsort/engine/engine.h"
#include "libsort/engine/spill/exported_run.h"

namespace spillway {

class RunImport {
 public:
  // Borrows both. Ties go to the run with the lower number.
  RunImport(Context& context, Engine& engine, std::size_t runs)
      : context_(context),
        engine_(engine),
        runs_(runs),
        spare_descriptors_(context.plan.spare_descriptors / 2) {}

  // One of these for each run, on any thread. If it throws, another may follow.
  // The first reads each Stretch and its bytes from `source`, up to its end.
  void copy(std::size_t run, const KeyRange& range, ByteSource& source);
  void borrow(std::size_t run, const KeyRange& range, const std::string& directory,
              std::span<const Stretch> stretches);

  // After those. Returns how much the engine has got.
  Extent finish();

 private:
  class Arrival;

  [[nodiscard]] std::vector<Segment> rewrite(std::vector<Segment> segments, const KeyRange& range,
                                             bool keeps_packed, Workspace& workspace) const;

  Context& context_;
  Engine& engine_;
  std::vector<std::vector<Segment>> runs_;
  std::atomic<std::ptrdiff_t> spare_descriptors_;
};

}  // namespace spillway
