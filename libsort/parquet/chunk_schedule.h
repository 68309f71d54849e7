// Shares out the writing of a file among threads that have no fixed roles.
//
//   row groups --open--> chunks being encoded --close--> the file
//
// Chunks are opened and closed in the file's order. The oldest goes straight to the file, and later
// ones wait in memory. So while one thread encodes a large chunk, the others go on with small ones,
// or fill the next row group, or work for the sorter.
#pragma once

#include <deque>
#include <memory>

#include "libsort/parquet/row_group_writer.h"

namespace spillway::parquet_files {

// Use it from one thread. After a failure, stop the team before this goes.
class ChunkSchedule {
 public:
  static constexpr std::size_t kChunksPerThread = 2;

  // Cells take up to one and a half row groups. Chunks that wait for their turn have up to a
  // quarter of one, in buffers that double.
  static std::size_t memory_bytes(std::size_t row_group_bytes) { return 2 * row_group_bytes; }

  // Borrows the file.
  ChunkSchedule(FileWriting& file, std::size_t row_group_bytes)
      : file_(file), row_group_bytes_(row_group_bytes) {}

  void add(const std::shared_ptr<RowGroupWriter>& group);
  // Both help while they wait. The first returns once there is room for more beside a row group
  // that is being filled, and the second once all is written.
  void await_room(std::size_t filling_bytes);
  void drain();

 private:
  struct Chunk {
    std::shared_ptr<RowGroupWriter> group;
    std::size_t leaf = 0;
    bool is_encoded = false;

    [[nodiscard]] std::size_t bytes() const { return group->bytes(leaf); }
  };

  [[nodiscard]] bool can_open() const;
  void open_chunks(const Team::Lock& lock);
  void encode(Chunk& chunk);

  FileWriting& file_;
  const std::size_t row_group_bytes_;

  // Guarded by the team's lock.
  std::deque<Chunk> chunks_;  // From the oldest that is not closed.
  std::size_t open_chunks_ = 0;
  std::size_t open_bytes_ = 0;
  std::size_t held_bytes_ = 0;
  bool is_closing_ = false;
};

}  // namespace spillway::parquet_files
