#include "libsort/engine/spill/frame_read.h"

namespace spillway {

void FrameRead::start(char* into, std::optional<unsigned> buffer) {
  if (size_ == 0) return;
  file_.device()->writes.await(file_.file(), offset_ + size_);
  queue_ = &file_.device()->queue;
  latencies = &file_.read_latencies();
  transfer = {file_.file(), {false, file_.file().fd(), into, size_, offset_}};
  registered_buffer = buffer;
  SharedQueue::Lock lock = queue_->lock();
  queue_->add(lock, *this);
}

void FrameRead::settle() noexcept {
  if (queue_ == nullptr) return;
  const StageTime timed(SortStage::temp_files);
  store_.devices().poll();
  SharedQueue::Lock lock = queue_->lock();
  std::exchange(queue_, nullptr)->wait(lock, [&] { return !is_pending(lock); });
}

Frame FrameRead::finish(char* into, Workspace& workspace) {
  std::size_t size = 0;
  if (queue_ != nullptr) {
    settle();
    transfer.throw_if_failed();
    size = transfer.moved_bytes();
  } else {
    if (Device* const device = file_.device()) device->writes.await(file_.file(), offset_ + size_);
    size = file_.read(workspace.blocking_queue(), {into, size_}, offset_);
  }
  file_.count_read(size);
  const FrameHeader header = verify_frame({into, size}, file_.file(), written_at_);
  return {header, {into + sizeof header, header.stored_bytes}};
}

}  // namespace spillway
