// All temporary I/O of a sort or a task.
//
// Writers take blocks, fill them and hand them back; readers ask for frames by address. The store
// chooses the directory, whether to bypass the page cache and whether to compress, and may choose
// anew for every segment.
//
// A transfer through the cache only copies, so the thread that wants it makes the system call
// itself, beside all others. Direct transfers wait for the device, so they go in batches through
// its queue, behind the writers and ahead of the readers.
#pragma once

#include <deque>
#include <functional>

#include "libsort/engine/spill/devices.h"
#include "libsort/engine/spill/memory_room.h"
#include "libsort/engine/spill/program_codec.h"
#include "libsort/engine/spill/spill_file.h"
#include "libsort/engine/spill/store_policy.h"
#include "libsort/engine/spill/workspace.h"

namespace spillway {

// Thread-safe. A directory is not looked at until a file is needed in it.
class SpillStore {
 public:
  using Block = BlockPool::Block;

  // Borrows all but the options.
  SpillStore(StoreOptions options, Meter& meter, const Host& host = {},
             CompressProgram* program = nullptr);

  [[nodiscard]] std::size_t block_bytes() const { return options_.block_bytes; }
  [[nodiscard]] BlockPool& pool() { return pool_; }
  [[nodiscard]] Workspace make_workspace() const;
  // Null if there is no such codec.
  BlockCodec* codec(std::uint8_t id, Workspace& workspace) const;

  // Before any other call, and with one directory: files come from `open`, and no reader frees
  // any of their bytes.
  void keep_files(std::function<File(std::size_t number)> open) { open_kept_ = std::move(open); }
  // The next of those, as an earlier process left it.
  SpillFile& reopen_next();
  // A file of another store's, which is only read.
  const SpillFile& borrow(File file);

  // A file for a segment that starts with `size` bytes, in the directory that is least behind.
  SpillFile::Lease lease(std::uint64_t size);
  // For the lessee. False if its segment should end, and `size` more bytes go under a new lease. A
  // write that has failed cannot be made again elsewhere, as the merge has freed its input, so
  // space is allocated beforehand.
  [[nodiscard]] bool extends_segment(SpillFile& file, std::uint64_t segment_bytes,
                                     std::uint64_t size);
  // Compresses the `size` bytes at `bytes` in place, if that is the choice and makes them fewer.
  // Returns the codec's id and their new size.
  std::pair<std::uint8_t, std::size_t> compress(char* bytes, std::size_t size,
                                                Workspace& workspace);
  // A failure may show in any later call that writes or flushes.
  void write(const SpillFile& file, Block block, std::size_t size, std::uint64_t offset,
             Workspace& workspace);

  // Keeps a copy of a segment's index, so that a merge need not seek to it. Null unless the file is
  // direct and the copy is within the memory for those.
  std::shared_ptr<const std::string> keep_index(const SpillFile& file, const std::string& index);

  // Submits what is waiting to make a batch.
  void submit();
  // Waits for the writes that were started before the call.
  void flush();
  // The same, without a result.
  void settle() noexcept;
  // Gives back the memory that only spills and passes need. Their last blocks may still be on their
  // way.
  void end_spilling();
  // That memory, until then.
  [[nodiscard]] std::size_t spill_behind_bytes() const {
    return is_spilling_ ? options_.spill_behind_bytes() : 0;
  }

  [[nodiscard]] Devices& devices() { return devices_; }
  // How many blocks a merge of so many runs should have read ahead, by what the devices have shown
  // so far. 0 if no file is read ahead.
  [[nodiscard]] std::size_t read_ahead_blocks(std::size_t runs) const;
  [[nodiscard]] const StoreOptions& options() const { return options_; }

  // What to do about a full disk, given how much of it these files take.
  [[nodiscard]] std::string full_disk_remedy() const;
  // How much they take, if they all share the file system of `other`. Otherwise 0.
  [[nodiscard]] std::uint64_t bytes_beside(const File& other);

  // Nothing may refer to its files or hold a block any more.
  void close();

 private:
  SpillFile& add_file(std::size_t directory);
  SpillFile::Lease lease_in(std::size_t directory);
  std::size_t least_busy_directory();
  [[nodiscard]] std::uint64_t stripe_bytes() const;
  bool make_room(SpillFile& file, std::uint64_t size);
  [[nodiscard]] Error out_of_memory(const SpillFile& file) const;
  void make_direct(SpillFile& file);
  void trim_files_in_memory();
  void observe(const SpillObservation::Sample& block);
  void choose();

  const StoreOptions options_;
  Meter& meter_;
  const Host host_;
  CompressProgram* const program_;
  std::function<File(std::size_t)> open_kept_;
  std::vector<WriteQueue::Counter> in_flight_bytes_;  // By directory.
  std::atomic<bool> is_direct_;
  std::atomic<bool> is_spilling_ = true;
  std::atomic<std::uint8_t> codec_id_;
  std::atomic<std::uint64_t> most_ahead_bytes_ = 0;
  std::atomic<std::size_t> kept_index_bytes_ = 0;
  MemoryRoom memory_room_{options_.budget_bytes};

  std::mutex mutex_;  // Guards the rest.
  std::optional<SpillObservation> seen_;
  SpillObservation::Sample sample_;
  std::uint64_t plain_bytes_ = 0;
  SpillChoice choice_;
  std::size_t turn_ = 0;
  std::deque<SpillFile> files_;
  std::deque<SpillFile> borrowed_files_;
  BlockPool pool_;
  Devices devices_;  // Declared last, so that it drains first.
};

}  // namespace spillway
