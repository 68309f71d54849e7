// Gathers small writes, so that a field costs a copy and not a virtual call.
#pragma once

#include <spillway/codec_stream.h>

#include "libsort/base/bytes.h"
#include "libsort/base/pages.h"
#include "libsort/base/stage_time.h"

namespace spillway {

class BufferedSink {
 public:
  // Borrows `target`.
  explicit BufferedSink(ByteSink& target) : target_(target) {}

  void write(std::string_view bytes) {
    if (bytes.size() > kBufferBytes - used_) [[unlikely]] {
      flush();
      if (bytes.size() > kBufferBytes) return target_.write(bytes);
    }
    copy_exactly(buffer_.data() + used_, bytes);
    used_ += bytes.size();
  }
  void put(char byte) {
    if (used_ == kBufferBytes) flush();
    buffer_.data()[used_++] = byte;
  }
  void flush() {
    if (used_ > 0) target_.write({buffer_.data(), std::exchange(used_, 0)});
  }

 private:
  static constexpr std::size_t kBufferBytes = 64 * kKiB;

  ByteSink& target_;
  Pages buffer_{kBufferBytes};
  std::size_t used_ = 0;
};

// Compresses into whatever the encoder was last reset to.
class EncodingSink final : public ByteSink {
 public:
  explicit EncodingSink(std::unique_ptr<Encoder> encoder) : encoder_(std::move(encoder)) {}

  void write(std::string_view bytes) override {
    const StageTime timed(SortStage::output_codec);
    encoder_->write(bytes);
  }
  [[nodiscard]] Encoder& encoder() const { return *encoder_; }

 private:
  std::unique_ptr<Encoder> encoder_;
};

}  // namespace spillway
