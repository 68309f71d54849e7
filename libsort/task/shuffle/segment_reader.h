// Turns fetched segments into the engine's batches, and checks them on the way: the checksum, the
// types and the order. So a merge never meets a record that it cannot trust.
#pragma once

#include "libsort/format/ifile.h"
#include "libsort/task/combining.h"
#include "libsort/task/shuffle/fetch.h"

namespace spillway::mapreduce {

// Reads any number of segments, one after another. Damage is a FetchError. A sound segment that
// does not suit the job is an Error (bad_input).
class SegmentReader {
 public:
  // Borrows `records`.
  SegmentReader(const JobConf& conf, const TaskRecords& records);

  // Borrows `fetch`. `map` is its name in messages.
  void open(Fetch& fetch, std::string map);
  // Valid until the next call. Only the empty one at the end vouches for the others.
  Batch next();

 private:
  void choose_codec(const IFileSegment& segment);
  Batch read_batch();
  [[noreturn]] void refuse(const std::string& cause);

  const TaskRecords& records_;
  std::string map_;
  const Codec* codec_ = nullptr;  // That of the last segment, or as the job says.
  ByteCursor stored_;
  std::optional<IFileReader> reader_;
  Window window_;
};

}  // namespace spillway::mapreduce
