#include "libsort/io/emulated_disk.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "libsort/base/errors.h"
#include "libsort/base/system_calls.h"

namespace spillway {
namespace {

// Requests end in the order that they were started.
class EmulatedDevice final : public DeviceQueue {
 public:
  explicit EmulatedDevice(EmulatedDisk& disk) : disk_(disk) {}

  // All are booked first, so that the model does not stand idle while their bytes are copied.
  void start(std::span<Request* const> requests) noexcept override {
    std::size_t place = started_;
    for (const Request* const it : requests) {
      in_flight_[place++ % kDepth].end =
          disk_.book({.writes = it->writes, .fd = it->fd, .size = it->size, .offset = it->offset});
    }
    for (Request* const it : requests) in_flight_[started_++ % kDepth].completion = perform(*it);
  }

  Completion reap() noexcept override {
    const InFlight& oldest = in_flight_[reaped_++ % kDepth];
    std::this_thread::sleep_until(oldest.end);
    return oldest.completion;
  }

  std::optional<Completion> try_reap() noexcept override {
    if (EmulatedDisk::Clock::now() < in_flight_[reaped_ % kDepth].end) return std::nullopt;
    return reap();
  }

 private:
  struct InFlight {
    EmulatedDisk::Clock::time_point end;
    Completion completion;
  };

  EmulatedDisk& disk_;
  std::array<InFlight, kDepth> in_flight_;
  std::size_t started_ = 0;
  std::size_t reaped_ = 0;
};

EmulatedDisk::Clock::duration as_duration(double seconds) {
  return std::chrono::round<EmulatedDisk::Clock::duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

EmulatedDisk::EmulatedDisk(const DiskModel& model, const std::string& shared_path) : model_(model) {
  const File file = File::open(shared_path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  // Storing into a page that has no space behind it would raise a signal.
  const int status = file.fd() < 0 ? errno : posix_fallocate(file.fd(), 0, sizeof(State));
  if (status != 0) throw write_failure(shared_path, status);
  void* const mapped =
      mmap(nullptr, sizeof(State), PROT_READ | PROT_WRITE, MAP_SHARED, file.fd(), 0);
  if (mapped == MAP_FAILED) throw path_failure("cannot map", shared_path, errno);
  state_ = static_cast<State*>(mapped);
}

EmulatedDisk::~EmulatedDisk() {
  if (state_ != &own_state_) clean_up(munmap(state_, sizeof(State)));
}

EmulatedDisk::Clock::time_point EmulatedDisk::book(const IoQueue::Request& request,
                                                   Clock::time_point now) {
  constexpr std::uint64_t kOddFactor = 0x9e3779b97f4a7c15;
  const std::uint64_t file =
      static_cast<std::uint64_t>(getpid()) << 32 | static_cast<unsigned>(request.fd);
  const std::uint64_t start = file * kOddFactor + request.offset;
  const bool seeks = state_->head.exchange(start + request.size) != start;
  const Clock::duration service =
      as_duration(model_.service_seconds(request.writes, static_cast<double>(request.size), seeks));
  Clock::rep busy_until = state_->busy_until;
  Clock::rep end = 0;
  do {
    end = std::max(busy_until, now.time_since_epoch().count()) + service.count();
  } while (!state_->busy_until.compare_exchange_weak(busy_until, end));
  return Clock::time_point(Clock::duration(end) + as_duration(model_.latency_seconds));
}

std::unique_ptr<DeviceQueue> EmulatedDisk::open_queue() {
  return std::make_unique<EmulatedDevice>(*this);
}

}  // namespace spillway
