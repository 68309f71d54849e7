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
      : format_(std::move(format)), piece_bytes_(format_->preferred_piece_bytes()) {}

  void reset(ByteSink& sink) override {
    sink_ = &sink;
    content_checksum_ = format_->start_content_checksum();
    written_ = {};
    held_bytes_ = 0;
  }

  void write(std::string_view plain) override {
    ByteSink& sink = take_sink();
    while (!plain.empty()) {
      const std::string_view part = plain.substr(0, piece_bytes_ - held_bytes_);
      plain.remove_prefix(part.size());
      if (part.size() == piece_bytes_) {
        write_full_piece(part, sink);
      } else {
        held_bytes_ += part.copy(held_.first(piece_bytes_).data() + held_bytes_, part.size());
        if (held_bytes_ == piece_bytes_) write_full_piece(take_held(), sink);
      }
    }
    sink_ = &sink;
  }

  void finish() override {
    ByteSink& sink = take_sink();
    const std::string_view last = take_held();
    if (written_.plain_bytes == 0) {
      if (write_whole(last, sink)) return;
      write_unless_empty(format_->sized_header(last.size()), sink);
    }
    if (!last.empty()) write_piece(last, sink);
    write_unless_empty(format_->trailer(written_), sink);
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

  static void write_unless_empty(std::string_view bytes, ByteSink& sink) {
    if (!bytes.empty()) sink.write(bytes);
  }

  bool write_whole(std::string_view plain, ByteSink& sink) {
    if (plain.empty()) return false;
    const std::span<char> stored = space_for(plain);
    const std::optional<std::size_t> stored_bytes = format_->encode_whole(plain, stored);
    if (stored_bytes) sink.write({stored.data(), *stored_bytes});
    return stored_bytes.has_value();
  }

  void write_full_piece(std::string_view plain, ByteSink& sink) {
    if (written_.plain_bytes == 0) write_unless_empty(format_->header(), sink);
    write_piece(plain, sink);
  }

  void write_piece(std::string_view plain, ByteSink& sink) {
    if (content_checksum_ != nullptr) content_checksum_->write(plain);
    const std::span<char> stored = space_for(plain);
    const PieceSummary piece = format_->encode(plain, stored);
    sink.write({stored.data(), piece.stored_bytes});
    written_.append(piece);
  }

  std::unique_ptr<PieceFormat> format_;
  std::size_t piece_bytes_;
  ByteSink* sink_ = nullptr;
  ByteSink* content_checksum_ = nullptr;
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

std::unique_ptr<Encoder> make_encoder(const Codec& codec, const EncoderOptions& options) {
  return std::make_unique<codecs::PiecewiseEncoder>(codecs::make_format(codec, options));
}

std::unique_ptr<PieceEncoder> make_piece_encoder(const Codec& codec,
                                                 const EncoderOptions& options) {
  return codecs::make_format(codec, options);
}

}  // namespace spillway
