// Has all members take chunks from the readers of a sort's input, and sort them.
//
// Members other than the caller work on a spill in preference to collecting; the caller goes on
// collecting until the ring is full.
#pragma once

#include "libsort/engine/buffer/chunk_mapper.h"

namespace spillway {

struct ChunkSources {
  // Several work side by side, and their chunks count as arriving in whatever order they are ready.
  std::span<RecordReader* const> readers;
  std::uint64_t expected_bytes = 0;  // 0 if unknown.
  MapperFactory make_mapper;
  // If set, each member loads its own chunks where it can, and may keep a file open meanwhile.
  std::function<IoQueue&(unsigned member)> queue_of;
};

class ChunkReader {
 public:
  // Borrows all.
  ChunkReader(const ChunkSources& sources, const CollectorOptions& options, Team& team,
              Admission& admission, ChunkSorter& sorter, Meter& meter);

  // Member 0 only.
  void read_all();

 private:
  using Producer = ChunkSorter::Producer;

  struct Input {
    RecordReader* reader = nullptr;
    std::optional<unsigned> member;  // The one that is reading from it.
    bool has_ended = false;
  };

  bool collect_one(unsigned member);
  bool take_chunk(Producer& producer);
  void sort_chunk(Producer& producer);
  void sort_as_it_is(Producer& producer, const RecordFraming& framing);
  void await_long_reader(Team::Lock& lock, unsigned member);
  void make_room_for(std::size_t record_bytes, unsigned member);

  const ChunkSources& sources_;
  const CollectorOptions& options_;
  Team& team_;
  Admission& admission_;
  ChunkSorter& sorter_;
  Meter& meter_;
  std::vector<std::optional<ChunkMapper>> mappers_;  // By member.
  std::deque<ChainMeter::Section> reading_;          // By input.

  // Guarded by the team's lock.
  std::vector<Input> inputs_;
  std::optional<unsigned> long_reader_;  // The member that is reading a long record.
};

}  // namespace spillway
