#include "libsort/tune/probe.h"

#include <unistd.h>

#include <random>

#include "libsort/base/machine.h"
#include "libsort/engine/spill/spill_store.h"
#include "libsort/io/temp_directories.h"
#include "libsort/query/compile.h"
#include "libsort/query/file_sort.h"
#include "libsort/tune/sample.h"

namespace spillway::tune {
namespace {

constexpr std::size_t kProbeBlockBytes = 256 * kKiB;
constexpr std::size_t kProbeDepth = 32;
// A solid-state drive that reads ahead by itself also answers sooner in sequence, by less than
// this.
constexpr double kLeastSeekSeconds = 1e-3;

class DiskProbe {
 public:
  DiskProbe(const std::string& directory, const ProbeLimits& limits,
            const std::optional<DiskModel>& emulated)
      : step_seconds_(limits.seconds / 8),
        most_bytes_(
            std::min(limits.file_bytes, free_space_bytes({directory}).value_or(UINT64_MAX) / 4)),
        store_({.directories = {directory},
                .block_bytes = kProbeBlockBytes,
                .write_behind_blocks = kProbeDepth,
                .slab_bytes = 4 * kMiB,
                .is_always_direct = true,
                .emulated_disks = emulated ? std::vector{*emulated} : std::vector<DiskModel>()},
               meter_),
        file_(store_.lease(kProbeBlockBytes)) {}

  DiskModel measure() {
    DiskModel disk;
    disk.write_bytes_per_second = write();
    disk.read_bytes_per_second =
        kProbeBlockBytes / seconds_to_read(kProbeBlockBytes, kProbeDepth, false, 2);
    const double following = seconds_to_read(kDirectAlignment, 1, false, 0.5);
    const double jumping = seconds_to_read(kDirectAlignment, 1, true, 1);
    const double queued = seconds_to_read(kDirectAlignment, kProbeDepth, true, 1);
    // A seek is what a jump adds, and a queue cannot hide.
    const double seek = std::min(jumping - following, queued);
    disk.seek_seconds = seek < kLeastSeekSeconds ? 0 : seek;
    const double service =
        disk.seek_seconds > 0 ? seconds_to_read(kDirectAlignment, kProbeDepth, false, 0.5) : queued;
    disk.requests_per_second = 1 / service;
    disk.latency_seconds = std::max((disk.seek_seconds > 0 ? following : jumping) - service, 0.0);
    return disk;
  }

 private:
  // Destroying it waits for it.
  struct Read final : SharedQueue::Operation {
    Read(SharedQueue* its_queue, SpillStore::Block its_block)
        : queue(its_queue), block(std::move(its_block)) {}
    Read(const Read&) = delete;
    Read& operator=(const Read&) = delete;
    ~Read() override { settle(); }

    void settle() noexcept {
      if (queue == nullptr) return;
      SharedQueue::Lock lock = queue->lock();
      queue->wait(lock, [&] { return !is_pending(lock); });
    }

    SharedQueue* queue;  // Null if the file has none.
    SpillStore::Block block;
  };

  // Blocks differ and are random, so that no device can compress them or find repeats.
  double write() {
    std::vector<std::uint64_t> noise(kProbeBlockBytes / sizeof(std::uint64_t));
    std::ranges::generate(noise, std::ref(random_));
    const Stopwatch watch;
    do {
      SpillStore::Block block = store_.pool().take();
      for (std::size_t i = 0; i < noise.size(); i += kDirectAlignment / sizeof(std::uint64_t))
        noise[i] = random_();
      std::memcpy(block.get(), noise.data(), kProbeBlockBytes);
      std::ignore = store_.extends_segment(*file_, 0, kProbeBlockBytes);  // It allocates ahead.
      store_.write(*file_, std::move(block), kProbeBlockBytes, file_->extend(kProbeBlockBytes),
                   workspace_);
    } while (file_->size() + kProbeBlockBytes <= most_bytes_ &&
             watch.seconds() < 3 * step_seconds_);
    store_.flush();
    return static_cast<double>(file_->size()) / watch.seconds();
  }

  void start(Read& read, std::size_t size, std::uint64_t offset) {
    if (read.queue == nullptr) {
      file_->read(workspace_.blocking_queue(), {read.block.get(), size}, offset);
      return;
    }
    read.transfer = {file_->file(), {false, file_->file().fd(), read.block.get(), size, offset}};
    SharedQueue::Lock lock = read.queue->lock();
    read.queue->add(lock, read);
    read.queue->submit(lock);
  }

  // For each request, with `depth` of them in flight, over so many steps of time.
  double seconds_to_read(std::size_t size, std::size_t depth, bool jumps, double steps) {
    std::deque<Read> reads;
    while (reads.size() < depth)
      reads.emplace_back(file_->device() ? &file_->device()->queue : nullptr, store_.pool().take());
    const std::uint64_t places = file_->size() / size;
    const Stopwatch watch;
    std::uint64_t count = 0;
    for (; count == 0 || watch.seconds() < steps * step_seconds_; ++count) {
      Read& read = reads[count % depth];
      read.settle();
      read.transfer.throw_if_failed();
      start(read, size, (jumps ? random_() : count) % places * size);
    }
    for (Read& read : reads) {
      read.settle();
      read.transfer.throw_if_failed();
    }
    return watch.seconds() / static_cast<double>(count);
  }

  const double step_seconds_;
  const std::uint64_t most_bytes_;
  std::mt19937_64 random_;
  Meter meter_;
  SpillStore store_;
  Workspace workspace_;
  SpillFile::Lease file_;
};

// The least processor time of a few tries, since noise only ever adds to it.
template <typename Work>
double best_seconds(Work work) {
  double best = HUGE_VAL;
  for (int tries = 0; tries < 5; ++tries) {
    const std::int64_t start_ns = thread_cpu_ns();
    work();
    best = std::min(best, static_cast<double>(thread_cpu_ns() - start_ns + 1) / 1e9);
  }
  return best;
}

}  // namespace

DiskModel probe_disk(const std::string& directory, const ProbeLimits& limits,
                     const std::optional<DiskModel>& emulated) {
  return DiskProbe(directory, limits, emulated).measure();
}

bool is_same_device(const std::string& a, const std::string& b) {
  struct stat status {};
  return stat(a.c_str(), &status) == 0 && has_directory_on(status.st_dev, {b});
}

ProcessorRates probe_processor() {
  const Sample lines = make_random_lines(100, 8 * kMiB);
  FileSortOptions options{.inputs = {lines.path()}};
  options.locale = "C";
  options.settings = {.memory_bytes = 64 * kMiB, .threads = 1};
  const SortRequest request = compile_request(options);
  const double sorting =
      best_seconds([&] { sort_request(request, [](std::string_view /*line*/) {}); });

  const File copy = create_temp_file(default_temp_directory());
  const std::string block(kProbeBlockBytes, 'x');
  const double copying = best_seconds([&] {
    if (ftruncate(copy.fd(), 0) != 0) throw copy.write_failure(errno);
    for (std::uint64_t offset = 0; offset < lines.bytes; offset += block.size())
      write_fully(plain_queue(), copy, block, offset);
  });
  const auto bytes = static_cast<double>(lines.bytes);
  return {bytes / sorting, bytes / copying};
}

}  // namespace spillway::tune
