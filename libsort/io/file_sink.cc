#include "libsort/io/file_sink.h"

#include "libsort/base/bytes.h"
#include "libsort/io/signals_held.h"

namespace spillway {
namespace {

constexpr std::size_t kBufferBytes = 256 * kKiB;
constexpr unsigned kBuffers = 2;

}  // namespace

FileSink::FileSink(IoQueue& queue, const std::string& path,
                   const std::optional<FileStamp>& replaced_input)
    : queue_(queue),
      output_(own_output_.emplace(
          path == "-" ? OutputOptions()
                      : OutputOptions{.path = path, .replaced_input = replaced_input})),
      writes_(queue, kBufferBytes, kBuffers) {}

FileSink::FileSink(IoQueue& queue, OutputFile& output)
    : queue_(queue), output_(output), writes_(queue, kBufferBytes, kBuffers) {}

void FileSink::write(std::string_view bytes) {
  while (!bytes.empty()) {
    if (buffered_bytes_ == 0 && bytes.size() >= kBufferBytes) {
      const std::string_view whole = bytes.substr(0, bytes.size() / kBufferBytes * kBufferBytes);
      write_fully(queue_, file(), whole, next_offset());
      written_bytes_ += whole.size();
      bytes.remove_prefix(whole.size());
    }
    const std::size_t copied =
        bytes.copy(writes_.buffer() + buffered_bytes_, kBufferBytes - buffered_bytes_);
    bytes.remove_prefix(copied);
    buffered_bytes_ += copied;
    if (buffered_bytes_ == kBufferBytes) write_buffer();
  }
}

std::uint64_t FileSink::next_offset() const {
  const std::optional<std::uint64_t> start = output_.start();
  return start ? *start + written_bytes_ : kStreamOffset;
}

void FileSink::write_buffer() {
  const std::size_t size = std::exchange(buffered_bytes_, 0);
  writes_.write(file(), size, next_offset());
  written_bytes_ += size;
}

void FileSink::overwrite_start(std::string_view bytes) {
  flush();
  write_fully(queue_, file(), bytes, output_.start().value_or(0));
}

void FileSink::flush() {
  if (buffered_bytes_ > 0) write_buffer();
  writes_.drain();
}

void FileSink::commit_with(FileSink& index) {
  flush();
  index.flush();
  output_.complete(written_bytes_);
  index.output_.complete(index.written_bytes_);
  const SignalsHeld held;
  index.output_.prepare();
  commit();
  try {
    index.commit();
  } catch (...) {
    index.output_.remove_target();
    throw;
  }
}

void FileSink::commit() {
  flush();
  output_.commit(written_bytes_);
}

}  // namespace spillway
