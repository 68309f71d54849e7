// One of the threads that bring map outputs into a reduce task's memory, or onto its disk.
#pragma once

#include "libsort/engine/context.h"
#include "libsort/mapreduce/shuffle/inbox.h"
#include "libsort/mapreduce/shuffle/segment_reader.h"
#include "libsort/mapreduce/task/emulated_local_disks.h"

namespace spillway::mapreduce {

constexpr double kShuffleShare = 0.5;  // Of a reduce task's progress.

// What the copiers of one task share.
struct Shuffle {
  TaskScope& scope;
  SegmentRules& rules;
  Context& context;
  Inbox& inbox;
  MapOutputs& outputs;
  std::uint32_t partition = 0;
  std::string_view secret;
  std::atomic<std::size_t> copied = 0;
  EmulatedLocalDisks emulated_disks{scope.conf};
};

class Copier {
 public:
  explicit Copier(Shuffle& shuffle);

  // Copies outputs until none is left or the shuffle stops.
  void run();

 private:
  void copy(std::size_t map, const FetchRequest& request);
  void receive(std::size_t map, const IFileSegment& segment,
               std::optional<Inbox::Reservation> reservation);
  void receive_to_disk(std::size_t map, HeldBatch begun, Batch next);

  Shuffle& shuffle_;
  Reporter& reporter_;
  SegmentReader reader_;
  std::optional<Workspace> workspace_;
};

}  // namespace spillway::mapreduce
