// Turns fetched segments into the engine's batches, and checks them on the way: the checksum, the
// types and the order. So a merge never meets a record that it cannot trust.
#pragma once

#include "libsort/formats/hadoop/ifile.h"
#include "libsort/mapreduce/shuffle/fetch.h"
#include "libsort/mapreduce/task/combining.h"

namespace spillway::mapreduce {

// What the readers of one task share.
struct SegmentRules {
  const TaskRecords& records;
  // Only a reducer's declaration says so, and the maps need not have known the reducer.
  bool value_type_is_assumed = false;
  // Held from a segment's first long record to its end, so that their buffers do not add up.
  std::mutex long_records;
};

// Reads any number of segments, one after another. Damage is a FetchError. A sound segment that
// does not suit the job is an Error (bad_input).
class SegmentReader {
 public:
  // Borrows `rules`.
  SegmentReader(const JobConf& conf, SegmentRules& rules);

  // Borrows `fetch`. `map` is its name in messages.
  void open(Fetch& fetch, std::string map);
  // Valid until the next call. Only the empty one at the end vouches for the others.
  Batch next();
  // After every open(), however the reading went.
  void close();

 private:
  void choose_codec(const IFileSegment& segment);
  Batch read_batch();
  [[noreturn]] void refuse(const std::string& cause);

  const TaskRecords& records_;
  const bool value_type_is_assumed_;
  std::unique_lock<std::mutex> long_records_;
  bool may_be_text_ = false;  // All values so far.
  bool has_records_ = false;
  std::string map_;
  const Codec* codec_ = nullptr;  // That of the last segment, or as the job says.
  ByteCursor stored_;
  std::optional<IFileReader> reader_;
  std::optional<Window> window_;
};

}  // namespace spillway::mapreduce
