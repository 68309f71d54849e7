// A pipe, a socket or a device as a ByteSource: it is read once, and its writer may be slow.
#pragma once

#include <spillway/codec_stream.h>

#include "libsort/io/io.h"

namespace spillway {

// Is told `true` before each call that may wait for a writer, and `false` after it. It may be
// called from any thread, and must not throw.
using WaitObserver = std::function<void(bool is_waiting)>;

class StreamSource final : public ByteSource {
 public:
  // Opens `path`, which is "-" for standard input. Borrows `observer`, which may be empty.
  StreamSource(const std::string& path, const WaitObserver& observer);

  // Falls short only at the end.
  std::size_t read(std::span<char> room) override;
  [[nodiscard]] std::string_view name() const override { return file_.name(); }

 private:
  const WaitObserver& observer_;
  File file_;
  bool is_widened_ = false;
};

}  // namespace spillway
