// The one Encoder: it cuts its input into pieces and encodes them in turn. The libraries are
// fastest on whole buffers, and a tiny stream sets up no more state than its size needs.
#include "factories.h"
#include "owners.h"
#include "piece_format.h"

namespace spillway {
namespace codecs {
namespace {

class PiecewiseEncoder final : public Encoder {
 public:
  explicit PiecewiseEncoder(std::unique_ptr<PieceFormat> format)
      : format_(std::move(format)),
        header_(format_->header()),
        piece_bytes_(format_->preferred_piece_bytes()) {}

  void reset(ByteSink& sink) override {
    sink_ = &sink;
    written_ = {};
    held_bytes_ = 0;
  }

  void write(std::string_view plain) override {
    ByteSink& sink = take_sink();
    while (!plain.empty()) {
      const std::string_view part = plain.substr(0, piece_bytes_ - held_bytes_);
      plain.remove_prefix(part.size());
      if (part.size() == piece_bytes_) {
        write_piece(part, sink);
      } else {
        held_bytes_ += part.copy(held_.first(piece_bytes_).data() + held_bytes_, part.size());
        if (held_bytes_ == piece_bytes_) write_piece(take_held(), sink);
      }
    }
    sink_ = &sink;
  }

  void finish() override {
    ByteSink& sink = take_sink();
    const std::string_view last = take_held();
    if (written_.plain_bytes == 0 && !last.empty()) {
      const std::span<char> stored = space_for(last);
      if (const auto stored_bytes = format_->encode_whole(last, stored)) {
        sink.write({stored.data(), *stored_bytes});
        return;
      }
    }
    write_piece(last, sink);
    const std::string trailer = format_->trailer(written_);
    if (!trailer.empty()) sink.write(trailer);
  }

  std::size_t memory_bytes() const override {
    return piece_bytes_ + format_->max_stored_bytes(piece_bytes_) +
           format_->memory_bytes(piece_bytes_) + 4096;
  }

 private:
  // Only a write() that succeeds puts it back, so a stream with a hole cannot be finished.
  ByteSink& take_sink() {
    if (sink_ == nullptr) {
      throw Error(ErrorCode::invalid_argument, "an encoder was used without a reset");
    }
    return *std::exchange(sink_, nullptr);
  }

  std::string_view take_held() { return {held_.data(), std::exchange(held_bytes_, 0)}; }

  std::span<char> space_for(std::string_view plain) {
    return stored_.first(format_->max_stored_bytes(plain.size()));
  }

  void write_piece(std::string_view plain, ByteSink& sink) {
    if (written_.plain_bytes == 0 && !header_.empty()) sink.write(header_);
    if (plain.empty()) return;
    const std::span<char> stored = space_for(plain);
    const PieceSummary piece = format_->encode(plain, stored);
    sink.write({stored.data(), piece.stored_bytes});
    written_.append(piece);
  }

  std::unique_ptr<PieceFormat> format_;
  std::string header_;
  std::size_t piece_bytes_;
  ByteSink* sink_ = nullptr;
  PieceSummary written_;
  Buffer<> held_;
  std::size_t held_bytes_ = 0;
  Buffer<> stored_;
};

std::unique_ptr<PieceFormat> make_format(const Codec& codec, const EncoderOptions& options) {
  return factories_of(codec).piece_format(
      checked_level(codec, options.level.value_or(codec.levels.usual)), options.framing);
}

}  // namespace
}  // namespace codecs

void PieceSummary::append(const PieceSummary& next) {
  // Adler-32 is A = 1 + the sum of the bytes, and B = the sum of A after each byte. Coming second
  // raises each of next's values of A by this run's A - 1.
  constexpr std::uint64_t modulus = 65521;
  const std::uint64_t raise = (checksum & 0xffff) + modulus - 1;
  const std::uint64_t a = (next.checksum & 0xffff) + raise;
  const std::uint64_t b =
      (checksum >> 16) + (next.checksum >> 16) + next.plain_bytes % modulus * raise;
  checksum = static_cast<std::uint32_t>(b % modulus << 16 | a % modulus);
  plain_bytes += next.plain_bytes;
  stored_bytes += next.stored_bytes;
}

std::unique_ptr<Encoder> make_encoder(const Codec& codec, const EncoderOptions& options) {
  return std::make_unique<codecs::PiecewiseEncoder>(codecs::make_format(codec, options));
}

std::unique_ptr<PieceEncoder> make_piece_encoder(const Codec& codec,
                                                 const EncoderOptions& options) {
  return codecs::make_format(codec, options);
}

}  // namespace spillway
