#include "libsort/io/parallel_encoder.h"

#include "libsort/base/stage_time.h"

namespace spillway {

// A task shares it, and so may outlive the encoder.
struct ParallelEncoder::Piece {
  explicit Piece(const OutputCodec& codec)
      : encoder(make_piece_encoder(*codec.codec, codec.options)),
        plain(encoder->preferred_piece_bytes()),
        stored(encoder->max_stored_bytes(plain.size())) {}

  std::unique_ptr<PieceEncoder> encoder;
  Pages plain;
  Pages stored;
  std::size_t size = 0;
  std::optional<PieceSummary> result;  // Guarded by the team's lock.
};

ParallelEncoder::ParallelEncoder(Team& team, const OutputCodec& codec, FileSink& sink,
                                 std::size_t most_pieces)
    : team_(team),
      codec_(codec),
      most_pieces_(std::min<std::size_t>(most_pieces, team.size() + 1)),
      framer_(make_piece_encoder(*codec.codec, codec.options)),
      filling_(std::make_shared<Piece>(codec)) {
  begin(sink);
}

void ParallelEncoder::begin(FileSink& sink) {
  sink_ = &sink;
  content_checksum_ = framer_->start_content_checksum();
  passed_on_ = {};
  sink_->write(sink_->can_overwrite() ? framer_->sized_header(0) : framer_->header());
}

void ParallelEncoder::write(std::string_view plain) {
  if (content_checksum_ != nullptr) content_checksum_->write(plain);
  while (!plain.empty()) {
    if (filling_->size == filling_->plain.size()) start_filled();
    Piece& piece = *filling_;
    const std::size_t size =
        plain.copy(piece.plain.data() + piece.size, piece.plain.size() - piece.size);
    plain.remove_prefix(size);
    piece.size += size;
  }
}

void ParallelEncoder::finish() {
  if (filling_->size > 0) start_filled();
  while (!started_.empty()) pass_on_oldest();
  sink_->write(framer_->trailer(passed_on_));
  const std::string header = framer_->sized_header(passed_on_.plain_bytes);
  if (sink_->can_overwrite() && header != framer_->sized_header(0)) sink_->overwrite_start(header);
}

void ParallelEncoder::start_filled() {
  started_.push_back(filling_);
  team_.post_short(team_.lock(), [&team = team_, piece = filling_](unsigned /*member*/) {
    const StageTime timed(SortStage::output_codec);
    const PieceSummary result = piece->encoder->encode(
        {piece->plain.data(), piece->size}, {piece->stored.data(), piece->stored.size()});
    const Team::Lock lock = team.lock();
    piece->result = result;
  });
  if (started_.size() >= most_pieces_) pass_on_oldest();
  if (spare_.empty()) spare_.push_back(std::make_shared<Piece>(codec_));
  filling_ = std::move(spare_.back());
  spare_.pop_back();
}

void ParallelEncoder::pass_on_oldest() {
  std::shared_ptr<Piece> piece = std::move(started_.front());
  started_.pop_front();
  team_.await_short([&] { return piece->result.has_value(); });
  sink_->write({piece->stored.data(), piece->result->stored_bytes});
  passed_on_.append(*piece->result);
  piece->result.reset();
  piece->size = 0;
  spare_.push_back(std::move(piece));
}

}  // namespace spillway
