// All temporary I/O of a sort or a task.
//
// Writers take blocks, fill them and hand them back; readers ask for frames by address. The store
// chooses the directory, whether to bypass the page cache and whether to compress, and may choose
// anew for every segment.
//
// A transfer through the cache only copies, so the thread that wants it makes the system call
// itself, beside all others. Direct transfers wait for the device, so they go in batches through
// one deep queue, behind the writers and ahead of the readers.
#pragma once

#include <deque>
#include <functional>

#include "libsort/engine/spill/memory_room.h"
#include "libsort/engine/spill/program_codec.h"
#include "libsort/engine/spill/spill_file.h"
#include "libsort/engine/spill/store_policy.h"
#include "libsort/engine/spill/workspace.h"
#include "libsort/io/write_queue.h"

namespace spillway {

struct StoreOptions {
  std::vector<std::string> directories;  // An empty name stands for a file that is not temporary.
  std::size_t block_bytes = 0;           // The most in one frame, unless it is a long record's.
  std::size_t write_behind_blocks = 2;
  std::size_t slab_bytes = 0;              // Of the pool.
  std::uint64_t expected_bytes = 0;        // Of all spills; 0 if unknown.
  std::uint64_t reserved_space_bytes = 0;  // What the output will take of the directories' space.

  bool may_use_ring = true;
  bool is_always_direct = false;
  bool may_bypass_cache = false;
  std::optional<std::uint64_t> free_memory_bytes;  // Unset: the system is asked.
  std::uint64_t budget_bytes = 0;  // Of memory, which spills in a tmpfs must leave to the sort.

  std::uint8_t codec_id = 0;  // For every block.
  std::optional<int> codec_level;
  // Otherwise, for the two degrees of compression that the policy may choose.
  std::uint8_t fast_codec_id = 0;
  std::uint8_t strong_codec_id = 0;
};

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

  // Submits what is waiting to make a batch.
  void submit();
  // Waits for the writes that were started before the call.
  void flush();
  // The same, without a result.
  void settle() noexcept;

  // Whether any file is read ahead, through direct_queue().
  [[nodiscard]] bool reads_ahead() const { return writes_ != nullptr; }
  // Null if direct transfers must be waited for one by one. The output uses it too.
  SharedQueue* direct_queue();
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
  void observe(const SpillObservation::Sample& block);
  void choose();

  const StoreOptions options_;
  Meter& meter_;
  const Host host_;
  CompressProgram* const program_;
  std::function<File(std::size_t)> open_kept_;
  std::vector<WriteQueue::Counter> in_flight_bytes_;  // By directory.
  std::atomic<bool> is_direct_;
  std::atomic<std::uint8_t> codec_id_;
  std::atomic<std::uint64_t> most_ahead_bytes_ = 0;
  std::atomic<WriteQueue*> writes_ = nullptr;
  MemoryRoom memory_room_{options_.budget_bytes};

  std::mutex mutex_;  // Guards the rest.
  std::optional<SpillObservation> seen_;
  SpillObservation::Sample sample_;
  std::uint64_t plain_bytes_ = 0;
  SpillChoice choice_;
  std::size_t turn_ = 0;
  std::deque<SpillFile> files_;
  BlockPool pool_;
  bool has_tried_queue_ = false;
  std::unique_ptr<SharedQueue> queue_;
  std::optional<WriteQueue> write_queue_;  // Declared last, so that it drains first.
};

}  // namespace spillway
