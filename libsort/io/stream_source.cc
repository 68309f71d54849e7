#include "libsort/io/stream_source.h"

namespace spillway {
namespace {

class ObservedWait {
 public:
  explicit ObservedWait(const WaitObserver& observer) : observer_(observer) {
    if (observer_) observer_(true);
  }
  ObservedWait(const ObservedWait&) = delete;
  ObservedWait& operator=(const ObservedWait&) = delete;
  ~ObservedWait() {
    if (observer_) observer_(false);
  }

 private:
  const WaitObserver& observer_;
};

}  // namespace

StreamSource::StreamSource(const std::string& path, const WaitObserver& observer)
    : observer_(observer) {
  const ObservedWait wait(observer_);  // A named pipe opens only once it has a writer.
  file_ = File::open_input(path);
}

// Nothing can be read ahead in a stream, so a plain system call is as good as a ring.
std::size_t StreamSource::read(std::span<char> room) {
  const ObservedWait wait(observer_);
  const std::size_t size = read_fully(plain_queue(), file_, room, kStreamOffset);
  if (size == room.size() && !std::exchange(is_widened_, true)) file_.widen_pipe();
  return size;
}

}  // namespace spillway
