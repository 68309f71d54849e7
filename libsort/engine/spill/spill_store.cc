#include "libsort/engine/spill/spill_store.h"

#include <spillway/codec.h>

#include "libsort/base/bytes.h"
#include "libsort/base/errors.h"
#include "libsort/base/machine.h"
#include "libsort/base/stage_time.h"
#include "libsort/base/system_calls.h"
#include "libsort/engine/spill/run_format.h"
#include "libsort/io/temp_directories.h"

namespace spillway {

SpillStore::SpillStore(StoreOptions options, Meter& meter, const Host& host,
                       CompressProgram* program)
    : options_(std::move(options)),
      meter_(meter),
      host_(host),
      program_(program),
      in_flight_bytes_(options_.directories.size()),
      is_direct_(options_.is_always_direct || !options_.emulated_disks.empty()),
      codec_id_(options_.codec_id),
      pool_(options_.block_bytes, options_.slab_bytes, host.allocator),
      devices_(options_, meter, host.io, pool_) {
  if (options_.codec_id != 0) meter_.storage.compression_cause = "settings";
}

Workspace SpillStore::make_workspace() const {
  Workspace workspace(host_.allocator);
  if (host_.io != nullptr) workspace.host_queue = host_.io->open_queue();
  return workspace;
}

BlockCodec* SpillStore::codec(std::uint8_t id, Workspace& workspace) const {
  std::unique_ptr<BlockCodec>& made = workspace.codecs[id];
  if (made) return made.get();
  if (id == kProgramCodecId && program_ != nullptr) {
    made = program_->make_codec();
  } else if (const Codec* const known = codec_with_id(id)) {
    made = make_block_codec(*known, id == options_.codec_id ? options_.codec_level : std::nullopt);
  }
  return made.get();
}

SpillFile& SpillStore::add_file(std::size_t directory) {
  const std::size_t number = files_.size();
  SpillFile& file = files_.emplace_back(
      open_kept_ ? open_kept_(number) : create_temp_file(options_.directories[directory]), meter_);
  file.number_ = number;
  file.directory_ = directory;
  file.is_kept_ = static_cast<bool>(open_kept_);
  file.emulated_disk_ = devices_.emulated_disk(directory);
  if (options_.directories[directory].empty()) return file;
  file.is_in_memory_ = file.file_.is_in_memory();
  file.gains_by_preallocating_ = !file.is_kept_ && file.file_.gains_by_preallocating();
  file.file_.on_full_disk([this] { return full_disk_remedy(); });
  return file;
}

SpillFile& SpillStore::reopen_next() {
  const std::lock_guard lock(mutex_);
  return add_file(0);
}

const SpillFile& SpillStore::borrow(File file) {
  const std::lock_guard lock(mutex_);
  SpillFile& borrowed = borrowed_files_.emplace_back(std::move(file), meter_);
  borrowed.is_kept_ = true;
  return borrowed;
}

std::string SpillStore::full_disk_remedy() const {
  return "the temporary files take " + format_bytes(meter_.temp_bytes()) + "; free some space" +
         (open_kept_
              ? ""
              : ", or give " + std::string(1, kDirectoriesSetting) + " a directory with more room");
}

std::uint64_t SpillStore::bytes_beside(const File& other) {
  const std::lock_guard lock(mutex_);
  const auto is_beside = [&](const SpillFile& file) {
    return file.file().status().st_dev == other.status().st_dev;
  };
  return !open_kept_ && std::ranges::all_of(files_, is_beside) ? meter_.temp_bytes() : 0;
}

SpillFile::Lease SpillStore::lease(std::uint64_t size) {
  const std::size_t count = options_.directories.size();
  const std::size_t first = least_busy_directory();
  for (std::size_t step = 0; count > 1 && step < count; ++step) {
    try {
      SpillFile::Lease file = lease_in((first + step) % count);
      if (make_room(*file, size)) return file;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::no_space) throw;
    }
  }
  // There is no other to turn to, so it is for the write to say whether this one is full.
  SpillFile::Lease file = lease_in(first);
  if (!make_room(*file, size) && file->lacks_memory_) throw out_of_memory(*file);
  return file;
}

Error SpillStore::out_of_memory(const SpillFile& file) const {
  const std::string& directory = options_.directories[file.directory_];
  return {
      ErrorCode::no_space,
      "cannot spill to " + in_quotes(directory) +
          ": its files are kept in memory, of which too little is left; the temporary files "
          "take " +
          format_bytes(meter_.temp_bytes()) +
          (open_kept_ ? "; keep the runs on a disk"
                      : "; give " + std::string(1, kDirectoriesSetting) + " a directory on a disk"),
      ENOSPC, directory};
}

// A faster device is rid of its writes sooner, and so gets more. Ties go round. A slow one would
// still win whenever all are idle, and hold up the merge, so it is passed over while it has had its
// share.
std::size_t SpillStore::least_busy_directory() {
  if (options_.directories.size() > 1) submit();  // That also reaps the writes that have ended.
  const std::lock_guard lock(mutex_);
  if (!seen_) choose();
  const std::size_t count = options_.directories.size();
  std::vector<std::uint64_t> loads(in_flight_bytes_.begin(), in_flight_bytes_.end());
  for (const SpillFile& file : files_) {
    if (file.is_leased_ && file.is_direct_) loads[file.directory_] += stripe_bytes() / 2;
  }
  for (std::size_t directory = 0; count > 1 && directory < count; ++directory) {
    if (devices_.has_had_its_share(directory)) loads[directory] = UINT64_MAX;
  }
  const std::size_t first = turn_++ % count;
  std::rotate(loads.begin(), loads.begin() + static_cast<std::ptrdiff_t>(first), loads.end());
  return (first + (std::min_element(loads.begin(), loads.end()) - loads.begin())) % count;
}

SpillFile::Lease SpillStore::lease_in(std::size_t directory) {
  SpillFile::Lease file;
  {
    const std::lock_guard lock(mutex_);
    const auto unleased = std::find_if(files_.begin(), files_.end(), [&](const SpillFile& it) {
      return it.directory_ == directory && !it.is_leased_;
    });
    file.reset(unleased != files_.end() ? &*unleased : &add_file(directory));
    file->is_leased_ = true;
  }
  if (is_direct_ && !std::exchange(file->has_tried_direct_, true)) make_direct(*file);
  return file;
}

// Frames are aligned and never written twice, so those that went through the cache share no page
// with those that do not, and the kernel writes them back before a direct read.
void SpillStore::make_direct(SpillFile& file) {
  if (file.emulated_disk_ == nullptr) {
    // Without a queue each write would wait for the disk, while the kernel writes behind.
    const bool gains = !file.file().is_in_memory() && devices_.under(file.directory_) != nullptr;
    if (!(gains || options_.is_always_direct) || !try_direct_writes(file.file(), file.size()))
      return;
  }
  file.device_ = devices_.under(file.directory_);
  file.is_direct_ = true;
}

// Several stripes fit in the write queue, so that every device has some of it. They grow with the
// sort, as each one is a segment to keep track of.
std::uint64_t SpillStore::stripe_bytes() const {
  constexpr std::uint64_t kMostStripes = 1 << 14;
  const std::uint64_t queue_bytes =
      (options_.write_behind_blocks + options_.spill_behind_blocks / 2) * options_.block_bytes;
  return std::max<std::uint64_t>({queue_bytes / (2 * options_.directories.size()), 256 * kKiB,
                                  meter_.temp_bytes() / kMostStripes});
}

bool SpillStore::extends_segment(SpillFile& file, std::uint64_t segment_bytes, std::uint64_t size) {
  if (is_direct_ && !file.has_tried_direct_) return false;
  const bool has_others = options_.directories.size() > 1;
  if (has_others && segment_bytes >= stripe_bytes()) return false;
  return make_room(file, size) || !(has_others || file.lacks_memory_);
}

// On ext4 and XFS a direct write that extends its file takes the file's lock alone, on a kernel
// thread. Allocating waits for the writes in flight, so it takes long steps.
bool SpillStore::make_room(SpillFile& file, std::uint64_t size) {
  if (file.is_in_memory_) {
    if (file.size() + size <= file.allocated_to_) return true;
    const std::unique_lock lock = memory_room_.lock();
    const std::uint64_t room = memory_room_.free_bytes();
    file.lacks_memory_ = room < size;
    const auto ahead_bytes = std::min<std::uint64_t>(
        {minus(room, size) / 16, file.size() / 8, 4 * kMiB, most_ahead_bytes_});
    return !file.lacks_memory_ && file.preallocate(size, ahead_bytes);
  }
  if (options_.directories.size() == 1 && !file.is_direct()) {
    // Only for speed, so it is for the write to say whether there is room.
    if (file.gains_by_preallocating_)
      file.preallocate(
          size, std::min<std::uint64_t>({file.size() / 16, 4 * kMiB, most_ahead_bytes_}), true);
    return true;
  }
  const std::uint64_t ahead_bytes = std::max({3 * size, file.size(), 4 * kMiB});
  return file.preallocate(size, std::min<std::uint64_t>(ahead_bytes, most_ahead_bytes_));
}

std::pair<std::uint8_t, std::size_t> SpillStore::compress(char* bytes, std::size_t size,
                                                          Workspace& workspace) {
  std::uint8_t id = codec_id_;
  std::size_t stored_bytes = size;
  if (id != 0) {
    BlockCodec& compressor = *codec(id, workspace);
    Pages& stored = workspace.scratch;
    stored.resize(std::max(stored.size(), compressor.max_stored_bytes(options_.block_bytes)));
    const StageTime timed(SortStage::spill_codec);
    stored_bytes =
        std::min(compressor.compress({bytes, size}, {stored.data(), stored.size()}), size);
    if (stored_bytes < size) {
      std::memcpy(bytes, stored.data(), stored_bytes);
      meter_.storage.compressed_spill_bytes += size;
      meter_.storage.spill_codec_id = id;
    } else {
      id = 0;
    }
  }
  observe({.plain_bytes = size, .stored_bytes = stored_bytes});
  return {id, stored_bytes};
}

void SpillStore::write(const SpillFile& file, Block block, std::size_t size, std::uint64_t offset,
                       Workspace& workspace) {
  if (!file.is_direct()) return file.write(workspace.blocking_queue(), {block.get(), size}, offset);
  meter_.storage.direct_spill_bytes += size;
  if (Device* const device = file.device()) {
    device->written_bytes += size;
    const double waited_seconds = device->writes.write(file.file(), std::move(block), size, offset,
                                                       &in_flight_bytes_[file.directory_]);
    devices_.poll();
    if (waited_seconds > 0) observe({.waited_seconds = waited_seconds});
    return;
  }
  const Stopwatch watch;
  file.write(workspace.blocking_queue(), {block.get(), size}, offset);
  observe({.waited_seconds = watch.seconds()});
}

std::shared_ptr<const std::string> SpillStore::keep_index(const SpillFile& file,
                                                          const std::string& index) {
  constexpr std::size_t kOverheadBytes = 96;
  if (!file.is_direct() ||
      (kept_index_bytes_ += index.size() + kOverheadBytes) > options_.index_bytes)
    return nullptr;
  return std::make_shared<std::string>(index);
}

void SpillStore::observe(const SpillObservation::Sample& block) {
  const std::lock_guard lock(mutex_);
  plain_bytes_ += block.plain_bytes;
  sample_.add(block);
  choose();
}

void SpillStore::choose() {
  if (!seen_) {
    seen_ = {.free_memory_bytes = options_.free_memory_bytes ? *options_.free_memory_bytes
                                                             : Machine().free_memory_bytes(),
             .free_space_bytes = free_space_bytes(options_.directories)};
    // Space that one file holds in reserve is lost to the others.
    most_ahead_bytes_ = std::min(seen_->free_space_bytes.value_or(UINT64_MAX) / 256, 64 * kMiB);
    if (std::optional<std::uint64_t>& free = seen_->free_space_bytes) {
      *free = minus(*free, options_.reserved_space_bytes);
    }
  }
  SpillObservation seen = *seen_;
  seen.temp_bytes = meter_.temp_bytes();
  if (options_.expected_bytes > 0)
    seen.bytes_to_come = minus(options_.expected_bytes, plain_bytes_);
  if (sample_.is_complete((options_.write_behind_blocks + options_.spill_behind_blocks) *
                          options_.block_bytes)) {
    seen.sample = std::exchange(sample_, {});
    if (is_spilling_) devices_.deepen();
  }
  choice_ = choose_spilling(seen, choice_);

  if (choice_.is_direct && options_.may_bypass_cache) is_direct_ = true;
  if (options_.codec_id != 0) return;
  const std::array ids = {std::uint8_t{0}, options_.fast_codec_id, options_.strong_codec_id};
  codec_id_ = ids.at(static_cast<std::size_t>(choice_.compression));
  if (codec_id_ != 0)
    meter_.storage.compression_cause = choice_.is_short_of_space ? "space" : "speed";
}

std::size_t SpillStore::read_ahead_blocks(std::size_t runs) const {
  const std::optional<DevicePace> pace = devices_.pace();
  return pace ? read_ahead_bytes(*pace, runs) / options_.block_bytes + 1 : 0;
}

void SpillStore::submit() {
  devices_.for_each([](Device& device) {
    SharedQueue::Lock lock = device.queue.lock();
    device.queue.submit(lock);
  });
}

void SpillStore::flush() {
  devices_.for_each([](Device& device) { device.writes.flush(); });
  trim_files_in_memory();
}

void SpillStore::end_spilling() {
  is_spilling_ = false;
  devices_.shorten();
  trim_files_in_memory();
}

// An output in the same tmpfs would miss the room that idle files have taken ahead.
void SpillStore::trim_files_in_memory() {
  const std::lock_guard lock(mutex_);
  for (SpillFile& file : files_) {
    if (!file.is_in_memory_ || file.is_leased_ || file.allocated_to_ <= file.size_) continue;
    hint(ftruncate(file.file_.fd(), static_cast<off_t>(file.allocated_to_ = file.size_)));
  }
}

void SpillStore::settle() noexcept {
  devices_.for_each([](Device& device) { device.writes.settle(); });
}

void SpillStore::close() {
  devices_.close();
  const std::lock_guard lock(mutex_);
  files_.clear();
  borrowed_files_.clear();
}

}  // namespace spillway
